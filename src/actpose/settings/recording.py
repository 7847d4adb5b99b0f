"""How files are read."""

from typing import Annotated, Literal

from msgspec import Meta

from actpose.settings.base import Group


class RecordingSettings(Group, frozen=True):
    start: Annotated[
        float, Meta(description="Seconds to skip. Times still count from the recording's first frame.", ge=0.0, le=1e7)
    ] = 0.0
    end: Annotated[float, Meta(description="The second at which to stop. 0: at the end.", ge=0.0, le=1e7)] = 0.0
    fps: Annotated[
        float,
        Meta(
            description="Frames a second, in place of the files' own. Image and OpenPose folders need this, or `fps` "
            "in the calibration's [metadata].",
            ge=0.0,
            le=10000.0,
        ),
    ] = 0.0
    unit: Annotated[
        Literal["auto", "m", "cm", "mm", "inch"],
        Meta(description="Length unit of a calibration or of motion capture. `auto` goes by the rig's or body's size."),
    ] = "auto"
    up: Annotated[
        Literal["auto", "x", "y", "z", "-x", "-y", "-z"],
        Meta(description="The axis that points up in a calibration or in motion capture."),
    ] = "auto"
    markers: Annotated[
        tuple[str, ...],
        Meta(description="Motion capture: the points whose middle is a joint, such as `left_wrist=LW1+LW2`."),
    ] = ()
    resized: Annotated[
        bool, Meta(description="The pictures were scaled after calibration, without cropping: scale the lens too.")
    ] = False
    webcam: Annotated[
        tuple[str, ...],
        Meta(description="FFmpeg's options for a webcam, such as `video_size=1280x720,input_format=mjpeg`."),
    ] = ()
    depth: Annotated[bool, Meta(description="Read depth images, where a recording has them.")] = True
    depth_unit: Annotated[float, Meta(description="Metres for each step of a 16-bit depth image.", gt=0.0, le=1.0)] = (
        0.001
    )
    depth_topics: Annotated[
        tuple[str, ...],
        Meta(description="Depth topics that are not found by themselves, such as `head=/head/range/image`."),
    ] = ()
    labels: Annotated[
        Literal["paper", "lefthand", "righthand", "trunk"],
        Meta(description="TUM Kitchen: the classes of Yao et al., or one column of labels.csv."),
    ] = "paper"
    first_pose_frame: Annotated[
        int, Meta(description="TUM Kitchen: the video frame of the first pose. -1: the episode's known one.", ge=-1)
    ] = -1
    first_label_frame: Annotated[
        int, Meta(description="TUM Kitchen: the video frame of the first label. -1: that of the first pose.", ge=-1)
    ] = -1
    part: Annotated[
        Literal["all", "train", "validate"],
        Meta(description="HumanEva-I: the part of a first trial to read, as the data set divides it."),
    ] = "all"

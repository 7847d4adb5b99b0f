"""Topics and frames of the nodes, and of bags."""

from collections.abc import Collection
from typing import Annotated

from msgspec import Meta

from actpose.errors import InputError
from actpose.settings.base import Group
from actpose.settings.cameras import by_camera


class RosSettings(Group, frozen=True):
    cameras: Annotated[
        tuple[str, ...], Meta(description="Names of the cameras of `camera_sync`. Empty: those of ros.calibration.")
    ] = ()
    topics: Annotated[
        tuple[str, ...],
        Meta(description="Image topics that are not <camera>/image_raw or the like, such as `head=/rgb/picture`."),
    ] = ()
    rectified: Annotated[
        tuple[str, ...],
        Meta(description="Where a topic's name misleads about rectification, such as `head=true,side=false`."),
    ] = ()
    world_frame: Annotated[
        str,
        Meta(description="TF frame of the results. Empty: odom, world or map, the first above the camera."),
    ] = ""
    calibration: Annotated[
        str, Meta(description="A calibration file for the nodes. What it does not tell comes from CameraInfo and TF.")
    ] = ""
    model: Annotated[str, Meta(description="The nodes' model, from `actpose train`. Empty: the shipped one.")] = ""
    site: Annotated[
        str, Meta(description="A folder with background/ and scene/, as in a recording: the empty room, and masks.")
    ] = ""
    own_detector: Annotated[
        bool, Meta(description="Listen to <camera>/sightings only, and load no network, even where there are images.")
    ] = False
    stuck_after: Annotated[
        float,
        Meta(
            description="Seconds of one and the same picture after which a camera is left out. 0: never.",
            ge=0.0,
            le=60.0,
        ),
    ] = 0.5
    autostart: Annotated[bool, Meta(description="Go active at once, without waiting for a lifecycle manager.")] = True

    def rectified_of(self, cameras: Collection[str]) -> dict[str, bool]:
        answers = {name: text.lower() for name, text in by_camera("ros.rectified", self.rectified, cameras).items()}
        if not set(answers.values()) <= {"true", "false"}:
            raise InputError(f"ros.rectified cannot be {','.join(self.rectified)}: write CAMERA=true or CAMERA=false")
        return {name: answer == "true" for name, answer in answers.items()}

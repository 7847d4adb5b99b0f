"""What the settings say about each camera of a `camera_sync`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name

from actpose.errors import InputError
from actpose.formats.calibration import CameraCalibration, load_calibration
from actpose.formats.recording import open_site
from actpose.formats.ros.messages import topic_name
from actpose.records import Site
from actpose.settings import Settings
from actpose.settings.cameras import by_camera

_MOST_CAMERAS = 64


@dataclass(frozen=True)
class CameraPlan:
    name: str
    topic: str
    """Empty: one of the usual ones."""
    depth_topic: str
    calibration: CameraCalibration | None
    rectified: bool | None
    """None: as the topic's name suggests."""
    offset: float
    resized: bool

    @property
    def pose(self) -> np.ndarray | None:
        """World from camera. None: it comes from TF."""
        return self.calibration.world_from_camera if self.calibration else None


def plan_cameras(settings: Settings) -> list[CameraPlan]:
    ros = settings.ros
    calibration = load_calibration(Path(ros.calibration).expanduser(), settings) if ros.calibration else None
    names = list(dict.fromkeys(ros.cameras or [camera.name for camera in (calibration.cameras if calibration else ())]))
    if not 0 < len(names) <= _MOST_CAMERAS:
        raise InputError(
            f"name 1 to {_MOST_CAMERAS} cameras with --cameras, cameras:= or ros.cameras, or give a calibration"
        )
    calibrated = calibration.match(names) if calibration else {}
    offsets = {name: own.time_offset for name, own in calibrated.items()}
    given_offsets = settings.cameras.offset_of(names)
    topics, rectified = by_camera("ros.topics", ros.topics, names), ros.rectified_of(names)
    depth_topics = by_camera("recording.depth_topics", settings.recording.depth_topics, names)
    for name in names:
        _check_topic(name, topics.get(name) or f"{topic_name(name)}/image_raw", "ros.topics")
        _check_topic(name, depth_topics.get(name) or "depth", "recording.depth_topics")
    return [
        CameraPlan(
            name,
            topics.get(name, ""),
            depth_topics.get(name, ""),
            calibrated.get(name),
            rectified.get(name),
            offsets.get(name, 0.0) + given_offsets.get(name, 0.0),
            settings.recording.resized,
        )
        for name in names
    ]


def _check_topic(camera: str, topic: str, setting: str) -> None:
    try:
        validate_topic_name(topic)
    except InvalidTopicNameException as error:
        raise InputError(f"camera {camera} has no valid topic: {str(error).splitlines()[0]} mend {setting}") from error


def read_site(settings: Settings, plans: list[CameraPlan]) -> Site:
    if not settings.ros.site:
        return Site()
    folder = Path(settings.ros.site).expanduser()
    if not folder.is_dir():
        raise InputError(f"ros.site is {folder}, which is no folder: name the one that holds background/ and scene/")
    return open_site(folder, [plan.name for plan in plans])

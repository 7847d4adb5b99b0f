"""3D poses and actions of people, from ordinary cameras and a small CPU.

`actpose.track("clip.mp4")` gives each set of frames, with the people in it and what they do.
"""

# ruff: noqa: F401
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from actpose.cameras.camera import Camera
    from actpose.cameras.lens import Lens
    from actpose.errors import InputError
    from actpose.formats.model import load_model
    from actpose.formats.recording import open_recording
    from actpose.pipeline import Pipeline, Step
    from actpose.records import (
        Action,
        Actions,
        Depth,
        Frame,
        FrameSet,
        Layer,
        Model,
        Motion,
        Observations,
        People,
        Picture,
        Ray,
        RayTrace,
        Segment,
        Sighting,
        Site,
        Skeleton,
        Take,
        View,
    )
    from actpose.settings import Settings, load_settings
    from actpose.tracking import track

_EXPORTS = {
    "cameras.camera": "Camera",
    "cameras.lens": "Lens",
    "errors": "InputError",
    "formats.model": "load_model",
    "formats.recording": "open_recording",
    "pipeline": "Pipeline Step",
    "records": (
        "Action Actions Depth Frame FrameSet Layer Model Motion Observations "
        "People Picture Ray RayTrace Segment Sighting Site Skeleton Take View"
    ),
    "settings": "Settings load_settings",
    "tracking": "track",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = [*_MODULES]


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that `actpose --help` is quick."""
    if name not in _MODULES:
        raise AttributeError(f"module 'actpose' has no attribute '{name}'")
    return getattr(import_module(f"actpose.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

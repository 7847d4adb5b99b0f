"""Timing and geometry of the cameras."""

from collections.abc import Collection, Iterable
from typing import Annotated

from msgspec import Meta

from actpose.errors import InputError
from actpose.settings.base import Group


class CameraSettings(Group, frozen=True):
    offsets: Annotated[
        tuple[str, ...],
        Meta(description="Seconds by which a camera's stamps are ahead of the others', such as `left=0.2,top=-0.05`."),
    ] = ()
    max_wait: Annotated[
        float,
        Meta(
            description="Seconds that a live frame waits for the other cameras. One that is further off is left out.",
            ge=0.0,
            le=5.0,
        ),
    ] = 0.1
    correct: Annotated[
        bool, Meta(description="Correct given poses, clocks and floor where the people clearly show them to be wrong.")
    ] = True
    person_height: Annotated[
        float,
        Meta(
            description="Metres. Gives the scale of cameras that are placed from the people. 0: usual.", ge=0.0, le=2.5
        ),
    ] = 0.0
    save_to: Annotated[
        str, Meta(description="A TOML file to which live cameras save their calibration whenever it changes.")
    ] = ""

    def offset_of(self, cameras: Collection[str]) -> dict[str, float]:
        offsets = by_camera("cameras.offsets", self.offsets, cameras)
        try:
            seconds = {name: float(text) for name, text in offsets.items()}
            if all(abs(value) < float("inf") for value in seconds.values()):
                return seconds
        except ValueError:
            pass
        raise InputError(f"cameras.offsets cannot be {','.join(self.offsets)}: give each offset as a number of seconds")


def by_camera(key: str, entries: Iterable[str], cameras: Collection[str]) -> dict[str, str]:
    """Read a setting whose entries are `camera=value`."""
    values = {}
    for entry in entries:
        name, equals, value = (part.strip() for part in entry.partition("="))
        if not equals or name not in cameras:
            raise InputError(f"{key} cannot hold '{entry}': write CAMERA=VALUE, for one of {', '.join(cameras)}")
        values[name] = value
    return values

"""Looking at people, and estimating their poses."""

from typing import Annotated, Literal

from msgspec import Meta

from actpose.settings.base import Group


class KeypointSettings(Group, frozen=True):
    weights: Annotated[
        str, Meta(description="Folder that holds the network's two .tflite files. Empty: fetch and cache them.")
    ] = ""


class PoseSettings(Group, frozen=True):
    prior: Annotated[
        Literal["action", "uniform", "none"],
        Meta(description="How particles are spread over the action manifolds; `none` uses no manifolds."),
    ] = "action"
    particles: Annotated[int, Meta(description="Particles of a full search.", ge=4, le=10000)] = 200

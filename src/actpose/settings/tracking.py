"""Looking at people, and estimating their poses."""

from typing import Annotated, Literal

from msgspec import Meta

from actpose.settings.base import Group


class CueSettings(Group, frozen=True):
    kind: Annotated[
        Literal["keypoints", "silhouettes", "components"],
        Meta(description="What is taken from the pictures, and with it how poses are searched. Presets choose it."),
    ] = "keypoints"


class KeypointSettings(Group, frozen=True):
    weights: Annotated[
        str, Meta(description="Folder that holds the network's two .tflite files. Empty: fetch and cache them.")
    ] = ""
    looks: Annotated[
        float,
        Meta(description="Views that look at a moving person in each frame; half as many if still.", ge=0.2, le=128.0),
    ] = 3.0
    most_looks: Annotated[float, Meta(description="Looks in a frame at all people together.", ge=1.0, le=1000.0)] = 12.0
    search_rate: Annotated[
        float,
        Meta(
            description="Network runs a second that may go to finding new people, for every two who are tracked.",
            ge=1.0,
            le=1000.0,
        ),
    ] = 15.0


class PoseSettings(Group, frozen=True):
    prior: Annotated[
        Literal["action", "uniform", "none"],
        Meta(description="How particles are spread over the action manifolds; `none` uses no manifolds."),
    ] = "action"
    particles: Annotated[int, Meta(description="Particles of a full search.", ge=4, le=10000)] = 200
    most_people: Annotated[
        int,
        Meta(description="People who are tracked at once. Beyond it, those nearest a camera are kept.", ge=1, le=100),
    ] = 12
    manifold_rounds: Annotated[int, Meta(description="Annealing rounds on the manifolds.", ge=0, le=100)] = 5
    full_rounds: Annotated[int, Meta(description="Annealing rounds in the full pose space.", ge=0, le=100)] = 10
    p1: Annotated[
        float, Meta(description="Share of particles that stay on their manifold between frames.", ge=0.0, le=1.0)
    ] = 0.5
    p2: Annotated[
        float, Meta(description="Share of particles that the full search takes from the manifolds.", ge=0.0, le=1.0)
    ] = 0.5
    second_pass: Annotated[
        bool,
        Meta(description="`track` goes through the recording again, with the 3D actions that it found as the prior."),
    ] = False
    selectivity: Annotated[
        float, Meta(description="How strongly annealing favours particles of low energy.", ge=0.1, le=20.0)
    ] = 1.0

"""Looking at people, and estimating their poses."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from actpose.errors import InputError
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
    thorough: Annotated[
        bool, Meta(description="Look in every view of every frame, at each crop and at its mirror image.")
    ] = False
    most_looks: Annotated[float, Meta(description="Looks in a frame at all people together.", ge=1.0, le=1000.0)] = 12.0
    search_rate: Annotated[
        float,
        Meta(
            description="Network runs a second that may go to finding new people, for every two who are tracked.",
            ge=1.0,
            le=1000.0,
        ),
    ] = 15.0
    full_confidence: Annotated[
        float,
        Meta(description="What your own detector gives a keypoint in plain view. 0: learn it.", ge=0.0, le=1.0),
    ] = 0.0
    offsets: Annotated[
        tuple[str, ...],
        Meta(description="From your own detector's landmarks to joint centres: `shoulder=hip:0.05` is 5% of the way."),
    ] = ()
    layout: Annotated[
        Literal["auto", "coco_17", "coco_18", "body_25", "body_25b", "halpe_26", "wholebody_133"],
        Meta(description="The order of the keypoints in OpenPose files. `auto` goes by their count and shape."),
    ] = "auto"

    def landmark_offsets(self) -> dict[str, tuple[str, float]]:
        part = "(shoulder|elbow|wrist|hip|knee|ankle)"
        offsets = {}
        for entry in self.offsets:
            if not (match := re.fullmatch(rf"{part}={part}:(-?0?\.\d+)", "".join(entry.lower().split()))):
                raise InputError(f"keypoints.offsets cannot hold '{entry}': write, for instance, shoulder=hip:0.05")
            offsets[match[1]] = match[2], float(match[3])
        return offsets


class PoseSettings(Group, frozen=True):
    prior: Annotated[
        Literal["action", "uniform", "none"],
        Meta(description="How the actions' manifolds are weighted: by the recognised action, equally, or not at all."),
    ] = "action"
    particles: Annotated[int, Meta(description="Particles of a full search.", ge=4, le=10000)] = 200
    most_people: Annotated[
        int,
        Meta(description="People who are tracked at once. Beyond it, those nearest a camera are kept.", ge=1, le=100),
    ] = 12
    area: Annotated[
        tuple[Annotated[float, Meta(ge=-1e7, le=1e7)], ...],
        Meta(description="Corners of a floor polygon, `x,y,x,y,...`, outside which there is nobody.", max_length=2000),
    ] = ()
    memory: Annotated[
        float,
        Meta(
            description="Seconds for which somebody who left is known by their clothes. 0: never.", ge=0.0, le=86400.0
        ),
    ] = 600.0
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

    def __post_init__(self) -> None:
        xs, ys = self.area[::2], self.area[1::2]
        if self.area and (len(xs) != len(ys) or len(xs) < 3):
            raise ValueError("give x and y of at least three corners")
        if self.area and not sum((xs[i - 1] - xs[i]) * (ys[i - 1] + ys[i]) for i in range(len(xs))):
            raise ValueError("its corners enclose nothing: give them in their order around the floor")

"""Recognising actions, and learning them."""

from typing import Annotated, Literal

from msgspec import Meta

from actpose.settings.base import Group

Relation = Literal["all", "distance", "plane", "normal_plane", "velocity", "normal_velocity"]


class ActionSettings(Group, frozen=True):
    steadiness: Annotated[
        float,
        Meta(description="Evidence that a change of label needs. More is steadier, less is quicker.", gt=0, le=20),
    ] = 0.4
    strangeness: Annotated[
        float,
        Meta(description="How far outside a class's usual features motion becomes `unknown`.", ge=0, le=1),
    ] = 0.03


class TrainingSettings(Group, frozen=True):
    trees: Annotated[int, Meta(description="Trees of the 3D forest; the 2D one has a quarter.", ge=4, le=1000)] = 300
    samples: Annotated[
        int,
        Meta(
            description="Varied instants that each class is learned from. 0: by how much is labelled.", ge=0, le=20000
        ),
    ] = 0
    relations: Annotated[Relation, Meta(description="The kind of relational feature that the 3D forest uses.")] = "all"
    handed: Annotated[
        tuple[str, ...],
        Meta(description="Classes that are never learned mirrored, beside those that training finds to be one-sided."),
    ] = ()
    embedding: Annotated[
        Literal["isomap", "pca"], Meta(description="How each action's postures are reduced to a manifold.")
    ] = "isomap"
    seed: Annotated[int, Meta(description="The same takes, settings and seed give the same model.", ge=0)] = 0

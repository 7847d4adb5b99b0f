"""The `silhouette` preset."""

from typing import Annotated

from msgspec import Meta

from actpose.settings.base import Group


class SilhouetteSettings(Group, frozen=True):
    edge_weight: Annotated[
        float, Meta(description="Weight of the edge term, beside 1 for the silhouette term.", ge=0.0, le=10.0)
    ] = 0.05

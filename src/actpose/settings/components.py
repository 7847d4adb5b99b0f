"""The preset `components`: Lee and Nevatia 2005."""

from typing import Annotated, Literal

from msgspec import Meta

from actpose.settings.base import Group


class ComponentSettings(Group, frozen=True):
    samples: Annotated[
        int, Meta(description="Samples of the Markov chains in a frame, for all people together.", ge=100, le=100000)
    ] = 2500
    dynamics: Annotated[
        Literal["both", "forward", "none"],
        Meta(description="Which neighbouring frames propose poses. The next frame can only do so with --smooth."),
    ] = "both"

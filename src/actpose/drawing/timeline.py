"""Who did what, and when, as one picture."""

import warnings
from collections.abc import Mapping
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.text import Text

from actpose.actions.segments import by_person
from actpose.actions.ticks import unbroken
from actpose.drawing.text import font_for
from actpose.records import NO_GESTURE, UNKNOWN, Motion, Segment

_WIDTH, _ROW = 12.0, 0.36
"""Inches."""
_LETTERS_ACROSS = 135
"""That fit the time axis."""
_MOST_PEOPLE = 60
"""Of more, those who stay longest are shown."""
_PRESENT, _UNKNOWN = "#eeeeee", "#c8c8c8"
_USUAL_CLASSES = ("stand", "walk", "sit", "fall", "lie", "bend", "wave", "point", "raise_hand", "clap")
"""They have the same colours in every timeline; a fall is red."""


def timeline(tiers: Mapping[str, list[Segment]], motions: Mapping[int, Motion]) -> Figure:
    """A row for each person and tier. It is pale grey while the person is there without a label."""
    grouped = {tier: by_person(s for s in segments if s.action != NO_GESTURE) for tier, segments in tiers.items()}
    everybody = {*motions, *(person for own in grouped.values() for person in own)}
    by_stay = sorted(everybody, key=lambda person: (-len(motions[person].times) if person in motions else 0, person))
    people = sorted(by_stay[:_MOST_PEOPLE])
    colours = _colours({segment.action for own in tiers.values() for segment in own} - {NO_GESTURE})
    rows = {
        (person, tier): place * (len(tiers) + 0.4) + line
        for place, person in enumerate(people)
        for line, tier in enumerate(tiers)
    }
    bottom = max(rows.values(), default=0)
    figure = Figure((_WIDTH, 1.2 + 0.25 * (len(colours) // 8) + _ROW * (bottom + 1)), layout="constrained")
    axes = figure.subplots()
    for (person, tier), y in rows.items():
        if person in motions:
            times = motions[person].times
            stays = [(times[part][0], times[part][-1] - times[part][0]) for part in unbroken(times)]
            axes.broken_barh(stays, (y - 0.42, 0.84), facecolors=_PRESENT)
        if segments := grouped[tier].get(person):
            spans = [(segment.start, segment.end - segment.start) for segment in segments]
            axes.broken_barh(spans, (y - 0.42, 0.84), facecolors=[colours[segment.action] for segment in segments])
    axes.margins(x=0.005)
    axes.autoscale_view()
    for (person, tier), y in rows.items():
        _name_the_bars(axes, grouped[tier].get(person, []), y)
    axes.set_yticks(list(rows.values()), [f"person {person}: {tier}" for person, tier in rows])
    axes.set(xlabel="time (s)", ylim=(bottom + 0.6, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)
    if len(people) < len(everybody):
        axes.set_title(f"the {len(people)} of {len(everybody)} people who stay longest")
    if colours:
        patches = [Patch(color=colour) for colour in colours.values()]
        figure.legend(patches, [f" {name}" for name in colours], loc="outside lower center", ncols=8, frameon=False)
    as_plain_text(figure)
    return figure


def as_plain_text(figure: Figure) -> None:
    """Users' labels are no formulas, and may need another font."""
    warnings.filterwarnings("ignore", "Glyph .* missing from")  # `font_for` has said so, once.
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        if not text.get_text().replace("\N{MINUS SIGN}", "").isascii():
            text.set_fontproperties(FontProperties(fname=font_for(text.get_text()), size=text.get_fontsize()))


def _colours(classes: set[str]) -> dict[str, Any]:
    pale = [colormaps["tab20"](index) for index in range(1, 20, 2)]
    further = [*map(colormaps["Set3"], (1, 0, 5, 6, 7, 11)), *map(colormaps["tab20b"], range(3, 20, 4))]
    colours: dict[str, Any] = {name: colour for name, colour in zip(_USUAL_CLASSES, pale) if name in classes}
    others = sorted(classes - {*_USUAL_CLASSES, UNKNOWN})
    colours |= {name: further[index % len(further)] for index, name in enumerate(others)}
    return colours | ({UNKNOWN: _UNKNOWN} if UNKNOWN in classes else {})


def _name_the_bars(axes: Axes, segments: list[Segment], y: float) -> None:
    """Those that are long enough."""
    first, last = axes.get_xlim()
    for segment in segments:
        room = _LETTERS_ACROSS * (segment.end - segment.start) / (last - first)
        names = (f"{segment.action} ({segment.side})", segment.action) if segment.side else (segment.action,)
        if name := next((name for name in names if len(name) + 1 <= room), None):
            axes.text((segment.start + segment.end) / 2, y, name, ha="center", va="center", fontsize=9)

"""ELAN's documents (`.eaf`), through pympi."""

import mimetypes
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from xml.etree import ElementTree

from pympi import Eaf

from actpose.actions.segments import by_person
from actpose.errors import InputError
from actpose.formats.annotations.tiers import Annotation, text_of
from actpose.formats.reading import blaming
from actpose.records import Segment

_TICKS = 1000
"""In a second."""


def write_eaf(
    place: Path, tiers: Mapping[str, list[Segment]], people: Collection[int], video: Path | None, folder: Path
) -> None:
    """A tier for each person and kind, also where it is empty. The file is meant to end up in `folder`."""
    document = Eaf(author="actpose")
    document.remove_tier("default")
    document.remove_linguistic_type("default-lt")
    document.header |= {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    if video:
        relative = Path(os.path.relpath(video, folder)).as_posix()
        relative = relative if relative.startswith("../") else f"./{relative}"
        document.add_linked_file(video.resolve().as_uri(), relative, mimetypes.guess_type(video.name)[0] or "video/*")
    grouped = {kind: by_person(segments) for kind, segments in tiers.items()}
    for kind in tiers:
        document.add_linguistic_type(kind)
    for person in sorted({*people, *(person for own in grouped.values() for person in own)}):
        for kind, own in grouped.items():
            name, free_from = f"person {person} {kind}", 0
            document.add_tier(name, kind, part=f"person {person}")
            for segment in own.get(person, []):
                start = max(round(_TICKS * segment.start), free_from)  # ELAN allows no overlap at all.
                free_from = max(round(_TICKS * segment.end), start + 1)
                document.add_annotation(name, start, free_from, text_of(segment))
    document.properties = [("lastUsedAnnotationId", document.maxaid)]
    document.to_file(place)


def read_eaf(path: Path) -> tuple[list[Annotation], list[str]]:
    """With times in the video; and the names of all tiers, also the empty ones."""
    # pympi fails on a bad document with whatever error comes first.
    with blaming(path, "it is damaged or no ELAN document: use a copy that ELAN can open", Exception):
        ElementTree.parse(path)  # Unlike pympi, it tells where the XML is wrong.
        document = Eaf(path, suppress_version_warning=True)
        origin = int(document.media_descriptors[0].get("TIME_ORIGIN") or 0) if document.media_descriptors else 0
        annotations = []
        for name, (aligned, referring, attributes, _) in document.tiers.items():
            texts = {key: own[2] for key, own in aligned.items()} | {key: own[1] for key, own in referring.items()}
            for key, text in texts.items():
                start, end = ((origin + time) / _TICKS for time in _span(document, key))
                annotations.append(Annotation(attributes.get("PARTICIPANT") or "", name, start, end, text))
        return annotations, list(document.tiers)


def _span(document: Eaf, key: str) -> tuple[int, int]:
    """An annotation on a dependent tier has the times of the one that it refers to."""
    for _ in document.tiers:
        aligned, referring, attributes, _ = document.tiers[document.annotations[key]]
        if key in aligned:
            start, end = (document.timeslots[slot] for slot in aligned[key][:2])
            if start is None or end is None:
                raise InputError(f"tier {attributes['TIER_ID']} has an annotation with no time: align it in ELAN")
            return start, end
        key = referring[key][0]
    raise ValueError("its annotations refer to each other in a circle")

"""A take's labels as tiers for people to look at, and back."""

import logging
from pathlib import Path

from actpose.actions.tiers import summarise_tiers
from actpose.errors import InputError
from actpose.files import check_is_free, check_spares_inputs, claimed
from actpose.formats.annotations.tables import read_annotation_table
from actpose.formats.annotations.tiers import SUMMARY, kind_of, tiers_of
from actpose.formats.label_files import ACTIONS_FILE, edited_files, tier_file
from actpose.formats.labels import read_segments, write_segments
from actpose.formats.take_folder import replacing
from actpose.formats.takes import JOINTS_FILE, read_motions
from actpose.records import GESTURE, POSTURE, Segment, Take

logger = logging.getLogger(__name__)

ANNOTATION_SUFFIXES = (".eaf", ".txt", ".tsv", ".csv")
_ROUNDING = 0.0015
"""Seconds. ELAN keeps milliseconds."""


def current_tiers(take: Take, folder: Path) -> dict[str, list[Segment]]:
    """The summary is among them only if it says more than the tiers: there are none, or somebody has edited it."""
    says_more = folder / ACTIONS_FILE in edited_files(folder) and not _same(take.segments, summarise_tiers(take.tiers))
    return ({SUMMARY: take.segments} if says_more or not take.tiers else {}) | take.tiers


def import_labels(path: Path, folder: Path, overwrite: bool) -> list[Path]:
    """Returns the files that were written. Those with no change are not, and so still count as the model's."""
    tiers = read_tiers(path, folder)
    if SUMMARY not in tiers and not (folder / ACTIONS_FILE).exists():
        tiers[SUMMARY] = summarise_tiers(tiers)
    files = {folder / (ACTIONS_FILE if kind == SUMMARY else tier_file(kind)): own for kind, own in tiers.items()}
    changed = {file: own for file, own in files.items() if not _holds(file, own)}
    check_spares_inputs(changed, [path])
    check_is_free(changed, overwrite)
    with claimed(folder), replacing(folder, []) as place:
        for file, segments in changed.items():
            write_segments(place / file.name, segments, sided=file.name == tier_file(GESTURE))
    if not changed:
        logger.info("%s has these labels already", folder)
    return list(changed)


def read_tiers(path: Path, folder: Path) -> dict[str, list[Segment]]:
    """For the take in `folder`, if there is one."""
    if path.suffix.lower() == ".eaf":
        from actpose.formats.annotations.elan import read_eaf

        annotations, names = read_eaf(path)
    else:
        annotations, names = read_annotation_table(path), []
    motions = read_motions(folder) if (folder / JOINTS_FILE).exists() else {}
    tiers = tiers_of(path, annotations, motions)
    if not tiers:
        raise InputError(f"{path} holds no labels: export them from ELAN or BORIS as tab-delimited text")
    emptied: dict[str, list[Segment]] = {kind: [] for kind in map(kind_of, names) if kind in (POSTURE, GESTURE)}
    return emptied | tiers


def _holds(file: Path, segments: list[Segment]) -> bool:
    try:
        return file.is_file() and _same(read_segments(file), segments)
    except InputError:
        return False


def _same(first: list[Segment], second: list[Segment]) -> bool:
    return len(first) == len(second) and all(
        (a.person, a.action, a.side) == (b.person, b.action, b.side)
        and max(abs(a.start - b.start), abs(a.end - b.end)) < _ROUNDING
        for a, b in zip(first, second)
    )

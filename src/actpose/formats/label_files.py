"""The label files of a take: `actions.csv`, a file for each tier, the rays and the scores."""

import csv
import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from actpose.actions.segments import SegmentLog
from actpose.actions.tiers import TIER_NAME, summarise_tiers
from actpose.errors import InputError
from actpose.formats import labels
from actpose.formats.rays import RAYS_FILE, RayWriter, read_rays, write_rays
from actpose.formats.scores import SCORES_FILE, ScoreWriter
from actpose.records import GESTURE, NO_GESTURE, POSTURE, Actions, Motion, Segment, Take

ACTIONS_FILE = "actions.csv"
CHECKSUMS_FILE = "labels.json"
"""Tells the labels that a model wrote from those that somebody has edited since."""
_SHIPPED_TIERS = {POSTURE: "postures.csv", GESTURE: "gestures.csv"}
_TIER_PREFIX = "tier_"


def tier_file(tier: str) -> str:
    if not TIER_NAME.fullmatch(tier):
        raise InputError(f"'{tier}' cannot name a tier: use up to 64 letters, digits, - and _")
    return _SHIPPED_TIERS.get(tier, f"{_TIER_PREFIX}{tier}.csv")


def tier_paths(folder: Path) -> dict[str, Path]:
    """The files that are there, by tier."""
    taught = sorted(folder.glob(f"{_TIER_PREFIX}*.csv"))
    names = [*_SHIPPED_TIERS, *(path.stem.removeprefix(_TIER_PREFIX) for path in taught)]
    paths = {name: folder / tier_file(name) for name in names if TIER_NAME.fullmatch(name)}
    return {name: path for name, path in paths.items() if path.is_file()}


def label_files(folder: Path) -> list[Path]:
    """Every file that labelling writes into `folder`, and those of other tiers that are there."""
    names = (ACTIONS_FILE, *_SHIPPED_TIERS.values(), RAYS_FILE, SCORES_FILE, CHECKSUMS_FILE)
    return list(dict.fromkeys([*(folder / name for name in names), *tier_paths(folder).values()]))


def has_labels(folder: Path) -> bool:
    return bool(_segment_paths(folder))


def edited_files(folder: Path) -> list[Path]:
    """The files of segments that are not as a model wrote them."""
    try:
        written = dict(json.loads((folder / CHECKSUMS_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        written = {}
    return [path for path in _segment_paths(folder) if written.get(path.name) != _checksum(path)]


def record_checksums(folder: Path, names: Iterable[str]) -> None:
    """Note the files of these names as a model's own words."""
    checksums = {name: _checksum(folder / name) for name in names}
    (folder / CHECKSUMS_FILE).write_text(json.dumps(checksums, indent=2) + "\n")


def _segment_paths(folder: Path) -> list[Path]:
    return [path for path in (folder / ACTIONS_FILE, *tier_paths(folder).values()) if path.is_file()]


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_labels(folder: Path, motions: Mapping[int, Motion] | None = None) -> Take:
    """A take with these `motions`. Without an `actions.csv`, its segments are the summary of its tiers."""
    tiers = {tier: labels.read_segments(path, motions) for tier, path in tier_paths(folder).items()}
    if (folder / ACTIONS_FILE).exists():
        segments = labels.read_segments(folder / ACTIONS_FILE, motions)
    else:
        segments = summarise_tiers(tiers)
    return Take(dict(motions or {}), segments, tiers, read_rays(folder))


def only_edited(take: Take, folder: Path) -> Take:
    """If somebody has edited some of a take's label files, the model's own words in the others teach nothing.

    `folder` is the take, or a recording that has it as `truth/`.
    """
    folder = folder if has_labels(folder) else folder / "truth"
    edited = {path.name for path in edited_files(folder)}
    if not edited:
        return take
    tiers = {tier: own for tier, own in take.tiers.items() if tier_file(tier) in edited}
    return replace(take, segments=take.segments if ACTIONS_FILE in edited else summarise_tiers(tiers), tiers=tiers)


def write_labels(folder: Path, take: Take) -> None:
    """`actions.csv` if there are segments, each tier's file, and the rays if there are any."""
    if take.segments:
        labels.write_segments(folder / ACTIONS_FILE, take.segments)
    for tier, segments in take.tiers.items():
        labels.write_segments(folder / tier_file(tier), segments, sided=tier == GESTURE)
    if take.rays:
        write_rays(folder, take.rays)


class LabelWriter(ExitStack):
    """Writes reports as they come, whole lines at a time. Closing it writes the actions that are still going on."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.rows = 0
        """Of `actions.csv`, so far."""
        self._folder = folder
        self._logs: dict[str, SegmentLog] = {}
        self.callback(record_checksums, folder, self._logs)
        self._scores = ScoreWriter(self._open(SCORES_FILE))
        self._rays = RayWriter(self._open(RAYS_FILE))
        for name in (ACTIONS_FILE, *_SHIPPED_TIERS.values()):
            self.segment_log(name)

    def add(self, actions: Actions) -> None:
        self.segment_log(ACTIONS_FILE).add(actions)
        for tier, own in actions.tiers.items():
            self.segment_log(tier_file(tier)).add(Actions(actions.stamp, own))
        self._scores.add(actions)
        self._rays.add(actions)

    def segment_log(self, name: str) -> SegmentLog:
        """The log that writes the file of this name, which is opened on first use."""
        if name not in self._logs:
            sided = name == tier_file(GESTURE)
            writer = csv.writer(self._open(name), lineterminator="\n")
            writer.writerow(labels.columns(sided))

            def write(segment: Segment) -> None:
                if not (sided and segment.action == NO_GESTURE):
                    writer.writerow(labels.segment_row(segment, sided))
                self.rows += name == ACTIONS_FILE

            self._logs[name] = SegmentLog(write)
            self.callback(self._logs[name].close)
        return self._logs[name]

    def _open(self, name: str) -> TextIO:
        return self.enter_context((self._folder / name).open("w", buffering=1, encoding="utf-8"))

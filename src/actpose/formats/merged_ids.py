"""Somebody who returns has a new id until they are recognised. A finished take has only their old one."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from actpose.actions.segments import by_person
from actpose.files import staged
from actpose.formats import labels
from actpose.formats.label_files import ACTIONS_FILE, record_checksums, tier_file, tier_paths
from actpose.formats.rays import RAYS_FILE
from actpose.formats.scores import SCORES_FILE
from actpose.formats.takes import ACTIONS_2D_FILE, JOINTS_FILE
from actpose.formats.views import KEYPOINTS_FILE
from actpose.records import GESTURE, People, Segment

_ROUNDING = 1e-4
"""Seconds, of the times in the files."""


class MergedIds:
    def __init__(self) -> None:
        self.old_ids: dict[int, int] = {}
        """By young id."""
        self._first_stamps: dict[int, float] = {}
        self._replaced: dict[int, list[tuple[float, float]]] = {}
        """For each old id, when the person had another. What it shows then was only predicted."""

    def add(self, people: People) -> None:
        for young, old in people.merged.items():
            self.old_ids = {each: old if own == young else own for each, own in self.old_ids.items()} | {young: old}
            self._replaced.setdefault(old, []).append((self._first_stamps.get(young, people.stamp), people.stamp))
        for skeleton in people.skeletons:
            self._first_stamps.setdefault(skeleton.person, people.stamp)

    def rewrite(self, folder: Path) -> None:
        """Call it once the take's files are closed."""
        if not self.old_ids:
            return
        labelled = [folder / ACTIONS_FILE, folder / ACTIONS_2D_FILE, *tier_paths(folder).values()]
        timed = [folder / name for name in (JOINTS_FILE, KEYPOINTS_FILE, RAYS_FILE, SCORES_FILE)]
        with staged(folder) as place:
            place.mkdir()
            for path in labelled:
                segments = self._segments(labels.read_segments(path))
                labels.write_segments(place / path.name, segments, sided=path.name == tier_file(GESTURE))
            for path in filter(Path.is_file, timed):
                with (place / path.name).open("w", encoding="utf-8") as file:
                    csv.writer(file, lineterminator="\n").writerows(self._rows(path))
        record_checksums(folder, [path.name for path in labelled])

    def _rows(self, path: Path) -> Iterator[list[str]]:
        with path.open(newline="", encoding="utf-8") as file:
            rows = csv.reader(file)
            if (header := next(rows, None)) is None:
                return
            yield header
            column = header.index("person")
            for row in rows:
                if row[column]:
                    person, time = int(row[column]), float(row[0]) + _ROUNDING
                    if any(start <= time < end for start, end in self._replaced.get(person, ())):
                        continue
                    row[column] = str(self.old_ids.get(person, person))
                yield row

    def _segments(self, segments: list[Segment]) -> list[Segment]:
        """Where two ids of one person overlap, the later segment counts. An action that goes on stays one."""
        renamed = [replace(one, person=self.old_ids.get(one.person, one.person)) for one in segments]
        kept: list[Segment] = []
        for own in by_person(renamed).values():
            first, *others = sorted(own, key=lambda segment: segment.start)
            kept.append(first)
            for segment in others:
                before = kept[-1]
                is_same = (segment.action, segment.side) == (before.action, before.side)
                if is_same and segment.start < before.end + _ROUNDING:
                    kept[-1] = replace(before, end=max(before.end, segment.end))
                else:
                    kept[-1:] = replace(before, end=min(before.end, segment.start)), segment
        return [segment for segment in kept if segment.end > segment.start]

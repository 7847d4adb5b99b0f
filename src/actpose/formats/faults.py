"""Counting what had to be left out, so that one bad image neither ends a run nor passes unseen."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class Faults:
    """Of one recording. Each cause gets one line in the log, however often the recording is read."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._told: set[str] = set()
        self._reading = False

    def begin(self) -> None:
        self._counts.clear()
        self._reading = True

    def add(self, cause: object) -> None:
        """`cause` names the source and the remedy, but not the single image."""
        self._counts[str(cause)] += 1
        if not self._reading:  # The last images are decoded after the reading has ended.
            self.end()

    def end(self) -> None:
        self._reading = False
        for cause, count in list(self._counts.items()):
            if cause not in self._told:
                self._told.add(cause)
                logger.warning("%d %s left out: %s", count, "image was" if count == 1 else "images were", cause)

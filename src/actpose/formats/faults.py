"""Counting what had to be left out, so that one bad image neither ends a run nor passes unseen."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class Faults:
    """Each kind of fault is told once in the log, with how often it came."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def add(self, cause: object) -> None:
        """`cause` names the source and the remedy, but not the single image."""
        self.counts[str(cause)] += 1

    def tell(self) -> None:
        for cause, count in self.counts.items():
            logger.warning("%d %s left out: %s", count, "image was" if count == 1 else "images were", cause)
        self.counts.clear()

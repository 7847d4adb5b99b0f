"""Reading and decoding on a second core, beside the tracking."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

_BATCH = 4
"""Items that change threads at once, since each handover costs time."""
_BATCHES_AHEAD = 2


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items in the same order. An error comes after the items that were before it."""

    def batch() -> tuple[list[Item], Exception | None]:
        found: list[Item] = []
        try:
            found.extend(islice(items, _BATCH))
        except Exception as error:
            return found, error
        return found, None

    with ThreadPoolExecutor(1, "actpose-reader") as reader:
        coming = deque(reader.submit(batch) for _ in range(_BATCHES_AHEAD))
        while True:
            found, error = coming.popleft().result()
            coming.append(reader.submit(batch))
            yield from found
            if error:
                raise error
            if len(found) < _BATCH:
                return

"""Cameras are matched by name, never by their place in a list."""

from collections.abc import Callable, Sequence

from actpose.errors import InputError
from actpose.formats.reading import words


def _run_together(name: str) -> str:
    return "".join(f"<{word}>" if isinstance(word, int) else word for word in words(name))


def _ends_with(longer: str, shorter: str) -> bool:
    part = words(shorter)
    return bool(part) and words(longer)[-len(part) :] == part


def _holds(longer: str, shorter: str) -> bool:
    whole, part = words(longer), words(shorter)
    return bool(part) and any(whole[start : start + len(part)] == part for start in range(len(whole)))


_RULES: tuple[Callable[[str, str], bool], ...] = (
    lambda a, b: a == b,
    lambda a, b: _run_together(a) == _run_together(b),
    lambda a, b: _ends_with(a, b) or _ends_with(b, a),
    lambda a, b: _holds(a, b) or _holds(b, a),
)


def match_names(wanted: Sequence[str], offered: Sequence[str]) -> dict[str, str]:
    """Pair names one to one, by ever looser rules: `cam1` is `Cam_01`, or else `take3_cam1`, or else `int_cam01_img`.

    A name that has no partner, or more than one, is left out.
    """
    pairs: dict[str, str] = {}
    for alike in _RULES:
        free = [other for other in offered if other not in pairs.values()]
        fits = {name: [other for other in free if alike(name, other)] for name in wanted if name not in pairs}
        claimed = [other for others in fits.values() for other in others]
        pairs |= {name: others[0] for name, others in fits.items() if len(others) == 1 == claimed.count(others[0])}
    return pairs


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def choose(source: object, wanted: Sequence[str] | None, offered: Sequence[str]) -> list[str]:
    """The cameras that `--cameras` names, or all."""
    if not wanted:
        return list(offered)
    pairs = match_names(list(dict.fromkeys(wanted)), offered)
    if missing := [name for name in wanted if name not in pairs]:
        raise InputError(f"{source} has no pictures of a camera '{missing[0]}': choose from {listed(offered)}")
    return [name for name in offered if name in pairs.values()]

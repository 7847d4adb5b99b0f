"""TOML, YAML, JSON and XML as nested dicts, and checked numbers out of them."""

import json
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from actpose.formats.reading import read_text
from actpose.formats.space import rigid

Tree = dict[str, Any]

_LARGEST_FILE = 20_000_000
_LARGEST_NUMBER = 1e9


def read_tree(path: Path) -> Tree:
    """Raises ValueError. Parsers are imported when needed, since `track` starts the sooner for it."""
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"it is larger than any calibration ({_LARGEST_FILE // 1_000_000} MB)")
    try:
        tree = PARSERS[path.suffix.lower()](read_text(path))
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    return table(tree)


def _toml(text: str) -> object:
    import tomli

    return tomli.loads(text)


def _yaml(text: str) -> object:
    """The base loader keeps every value as text, so that camera `010` stays `010`, and ignores OpenCV's tags."""
    import yaml

    class Loader(yaml.BaseLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
            return _without_repeats(
                [(self.construct_scalar(key), self.construct_object(value)) for key, value in node.value]
            )

    try:
        return yaml.load(re.sub(r"(?m)^%YAML[: ].*", "", text), Loader)
    except yaml.YAMLError as error:
        raise ValueError(str(error).replace('in "<unicode string>", ', "at ")) from error


def _xml(text: str) -> object:
    from xml.etree import ElementTree

    def content(element: ElementTree.Element) -> object:
        return {child.tag: content(child) for child in element} or (element.text or "").strip().strip('"')

    try:
        return content(ElementTree.fromstring(text.lstrip()))
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from error


def _without_repeats(pairs: list[tuple[Any, Any]]) -> Tree:
    tree: Tree = {}
    for key, value in pairs:
        if key in tree:
            raise ValueError(f"`{key}` is given twice")
        tree[key] = value
    return tree


PARSERS = {
    ".toml": _toml,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".json": lambda text: json.loads(text, object_pairs_hook=_without_repeats),
    ".xml": _xml,
    ".cal": lambda text: {"humaneva": text.replace(",", ".")},
}


def table(value: object) -> Tree:
    if not isinstance(value, dict):
        raise ValueError("it holds no keys with values where a calibration has them")
    return value


def find(tree: Tree, *keys: str) -> Any:
    """The value of the first key that is there, in any case and with or without underscores; else None."""
    plain = {_plain(key): value for key, value in tree.items() if value not in (None, "null")}
    return next((plain[_plain(key)] for key in keys if _plain(key) in plain), None)


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.lower())


def text(tree: Tree, *keys: str) -> str:
    value = find(tree, *keys)
    if isinstance(value, list | dict):
        raise ValueError(f"`{keys[0]}` must be one word")
    return "" if value is None else str(value).strip()


def flag(tree: Tree, key: str) -> bool:
    word = text(tree, key).lower()
    if word not in ("", "true", "yes", "1", "false", "no", "0"):
        raise ValueError(f"`{key}` must be true or false")
    return word in ("true", "yes", "1")


def numbers(tree: Tree, *keys: str, counts: tuple[int, ...]) -> np.ndarray:
    """A flat array, from a list, a list of rows, or a matrix of OpenCV or ROS."""
    value = find(tree, *keys)
    if value is None:
        raise ValueError(f"`{keys[0]}` is missing")
    value = value.get("data") if isinstance(value, dict) else value
    rows = value.split() if isinstance(value, str) else value if isinstance(value, list) else [value]
    cells: list = [cell for row in rows[:100] for cell in (row[:100] if isinstance(row, list) else [row])]
    if len(cells) not in counts:
        raise ValueError(f"`{keys[0]}` has {len(cells)} numbers, not {' or '.join(map(str, counts))}")
    try:
        values = np.array([float(cell) for cell in cells])
    except (TypeError, ValueError, OverflowError):
        values = np.array([np.nan])
    if not (np.abs(values) < _LARGEST_NUMBER).all():
        raise ValueError(f"`{keys[0]}` holds something that is not a usable number")
    return values


def number(tree: Tree, *keys: str) -> float | None:
    return None if find(tree, *keys) is None else float(numbers(tree, *keys, counts=(1,))[0])


def checked_motion(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    """(4, 4) from a rotation vector or the 9 numbers of a matrix."""
    matrix = cv2.Rodrigues(rotation)[0] if rotation.size == 3 else rotation.reshape(3, 3)
    if not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.02) or np.linalg.det(matrix) < 0:
        raise ValueError("its rotation matrix stretches or mirrors")
    left, _, right = np.linalg.svd(matrix)
    return rigid(left @ right, translation)

"""The model file: named parts, each a set of plain arrays, in one NumPy archive without pickles."""

import zipfile
from collections import defaultdict
from dataclasses import fields
from pathlib import Path

import numpy as np

from actpose.actions.cuboids import SiteForests
from actpose.actions.model import tiers_from_arrays
from actpose.errors import InputError
from actpose.files import staged
from actpose.records import Model, Part

FORMAT_VERSION = 2
SHIPPED_MODEL = Path(__file__).parents[1] / "data" / "default.actpose"
_VERSION_KEY = "actpose_model_format"


def load_model(path: Path | None = None) -> Model:
    """The model at `path`, or the shipped one. Parts that this release does not know are passed over."""
    path = path or SHIPPED_MODEL
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file: make one with `actpose train`")
    parts: dict[str, Part] = defaultdict(dict)
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            version = int(archive[_VERSION_KEY])
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has model format {version}, from a later release: upgrade actpose")
            for key in archive.files:
                part, _, name = key.partition("/")
                parts[part][name] = archive[key]
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, MemoryError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is no actpose model: copy it again, or run `actpose train`") from error
    model = Model(**{part.name: parts[part.name] for part in fields(Model)})
    try:
        for arrays in filter(None, (model.actions_2d, model.actions_3d)):
            tiers_from_arrays(arrays)
        if model.appearance:
            SiteForests.from_arrays(model.appearance)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return model


def save_model(path: Path, model: Model) -> None:
    """An earlier file stays whole until the new one is complete. Nothing is compressed, so that loading is quick."""
    arrays = {f"{part}/{name}": array for part, named in vars(model).items() for name, array in named.items()}
    with staged(path) as place, place.open("wb") as file:
        np.savez(file, **{_VERSION_KEY: np.array(FORMAT_VERSION)}, **arrays)  # type: ignore[arg-type]

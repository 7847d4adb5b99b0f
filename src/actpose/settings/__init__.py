"""Every setting, declared once. Flags, ROS parameters and the reference table all come from here."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import msgspec.inspect
import yaml

from actpose.errors import InputError
from actpose.settings.actions import ActionSettings, TrainingSettings
from actpose.settings.base import Group
from actpose.settings.cameras import CameraSettings
from actpose.settings.components import ComponentSettings
from actpose.settings.recording import RecordingSettings
from actpose.settings.ros import RosSettings
from actpose.settings.silhouettes import SilhouetteSettings
from actpose.settings.tracking import CueSettings, KeypointSettings, PoseSettings


class Settings(Group, frozen=True):
    recording: RecordingSettings = RecordingSettings()
    cameras: CameraSettings = CameraSettings()
    cues: CueSettings = CueSettings()
    keypoints: KeypointSettings = KeypointSettings()
    components: ComponentSettings = ComponentSettings()
    silhouettes: SilhouetteSettings = SilhouetteSettings()
    pose: PoseSettings = PoseSettings()
    actions: ActionSettings = ActionSettings()
    training: TrainingSettings = TrainingSettings()
    ros: RosSettings = RosSettings()


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "fast": {"keypoints.looks": 1.05, "keypoints.most_looks": 6, "keypoints.search_rate": 10},
    "accurate": {"keypoints.thorough": True, "keypoints.most_looks": 1000, "keypoints.search_rate": 30},
    "silhouette": {"cues.kind": "silhouettes"},
    "components": {"cues.kind": "components"},
}


@dataclass(frozen=True)
class Declaration:
    """One setting, for those who list them."""

    key: str
    type: msgspec.inspect.Type
    """With the range or the choices."""
    default: Any
    description: str

    def value_in(self, settings: Settings) -> Any:
        return attrgetter(self.key)(settings)


def declarations() -> Iterator[Declaration]:
    for group in msgspec.structs.fields(Settings):
        for setting in msgspec.structs.fields(group.type):
            described = msgspec.inspect.type_info(setting.type)
            assert isinstance(described, msgspec.inspect.Metadata) and described.extra_json_schema
            default = getattr(group.default, setting.name)
            yield Declaration(
                f"{group.name}.{setting.name}", described.type, default, described.extra_json_schema["description"]
            )


def load_settings(preset: str = "default", config: Path | None = None, changes: Mapping[str, Any] = {}) -> Settings:
    """The preset, then the file, then `changes`, which maps keys such as `pose.prior` to values or their text."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset '{preset}': choose from {', '.join(PRESETS)}")
    settings = _changed(Settings(), PRESETS[preset])
    if config is not None:
        try:
            settings = _changed(settings, _read_config(config))
        except InputError as error:
            raise InputError(f"{config}: {error}") from error
    return _changed(settings, changes)


def _changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    declared = {declaration.key: declaration for declaration in declarations()} if changes else {}
    tree = msgspec.to_builtins(settings)
    for typed, value in changes.items():
        key = typed.strip().lower()
        if key not in declared:
            nearest = difflib.get_close_matches(key, declared, n=1, cutoff=0)[0]
            raise InputError(f"there is no setting '{key}': did you mean '{nearest}'? `actpose settings` lists them")
        group, name = key.split(".")
        choices = getattr(declared[key].type, "values", ())
        if isinstance(value, str) and isinstance(declared[key].default, tuple):
            tree[group][name] = [item.strip() for item in value.split(",") if item.strip()]
        else:
            tree[group][name] = next((choice for choice in choices if choice == str(value).lower()), value)
        try:
            settings = msgspec.convert(tree, Settings, strict=False)
        except msgspec.ValidationError as error:
            cause = f"choose from {', '.join(choices)}" if choices else str(error).partition(" - at ")[0].lower()
            raise InputError(f"{key} cannot be {value!r}: {cause}") from error
    return settings


def _read_config(path: Path) -> dict[str, Any]:
    """Values stay text, so that each is read as its declared type: YAML alone would take camera `01` for 1."""
    try:
        if path.suffix.lower() == ".toml":
            tree = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        else:
            tree = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"cannot be read as settings: {' '.join(str(error).split())}") from error
    if not isinstance(tree, dict):
        raise InputError("settings are written as `group:` and, indented below it, `name: value`")
    flat = {key: value for key, value in tree.items() if not isinstance(value, dict)}
    groups = {key: value for key, value in tree.items() if isinstance(value, dict)}
    return flat | {f"{group}.{name}": value for group, values in groups.items() for name, value in values.items()}

from pathlib import Path

import pytest

from actpose.cli.settings import as_markdown, as_yaml
from actpose.errors import InputError
from actpose.settings import PRESETS, Settings, load_settings


def test_changes_beat_the_file_which_beats_the_preset(tmp_path):
    config = tmp_path / "site.yaml"
    config.write_text("keypoints:\n  looks: 2\npose:\n  particles: 50\n")
    settings = load_settings("fast", config, {"Pose.Particles": "25", "pose.prior": "NONE"})
    assert settings.pose.prior == "none"
    assert (settings.keypoints.looks, settings.pose.particles) == (2, 25)
    assert settings.keypoints.most_looks == PRESETS["fast"]["keypoints.most_looks"]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_listing_reads_back_as_a_config(preset, tmp_path):
    (tmp_path / "all.yaml").write_text(as_yaml(load_settings(preset)))
    assert load_settings(config=tmp_path / "all.yaml") == load_settings(preset)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pose.partikles": "3"}, "did you mean 'pose.particles'"),
        ({"pose.particles": "many"}, "pose.particles cannot be 'many'"),
        ({"pose.particles": "0"}, ">= 4"),
        ({"keypoints.looks": "nan"}, "keypoints.looks cannot be"),
        ({"pose.prior": "best"}, "choose from action, none, uniform"),
    ],
)
def test_a_wrong_setting_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        load_settings(changes=changes)


@pytest.mark.parametrize(
    "text", ["pose: [", "- 1\n- 2", "pose:\n  colour: red", "pose: !!python/object/apply:os.getcwd []"]
)
def test_a_broken_config_is_named(text, tmp_path):
    (tmp_path / "site.yaml").write_text(text)
    with pytest.raises(InputError, match=r"site\.yaml"):
        load_settings(config=tmp_path / "site.yaml")


def test_the_manual_lists_the_settings_as_declared():
    assert as_markdown(Settings()) in (Path(__file__).parents[1] / "docs" / "settings.md").read_text()

from xml.etree import ElementTree

import pytest
from made_files import run, sample_joints

from actpose.formats.label_files import edited_files, read_labels
from actpose.formats.takes import write_take
from actpose.records import Motion, Segment, Take

TIMES, TRUE = sample_joints()
POSTURES = [Segment(0, 0, 4.0333, "stand"), Segment(0, 4.0333, 9, "<sit> & 坐"), Segment(3, 1, 2, "=walk")]
GESTURES = [Segment(0, 3, 5, "wave", "left")]


def labels_of(folder):
    take = read_labels(folder)
    tiers = {"action": take.segments} | take.tiers
    return {
        tier: [(s.person, round(s.start, 3), round(s.end, 3), s.action, s.side) for s in own]
        for tier, own in tiers.items()
    }


@pytest.fixture
def take(tmp_path):
    motions = {0: Motion(TIMES, TRUE), 3: Motion(TIMES[:90], TRUE[:90])}
    write_take(tmp_path / "take", Take(motions, tiers={"posture": POSTURES, "gesture": GESTURES}))
    return tmp_path / "take"


@pytest.fixture
def document(take):
    assert run("convert", take, take.with_suffix(".eaf")).exit_code == 0
    return take.with_suffix(".eaf")


def test_each_person_and_kind_has_a_tier_and_all_comes_back(take, document, tmp_path):
    root = ElementTree.parse(document).getroot()
    slots = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    tiers = {
        tier.get("TIER_ID"): [
            (slots[own.get("TIME_SLOT_REF1")], own[0].text) for own in tier.iter("ALIGNABLE_ANNOTATION")
        ]
        for tier in root.iter("TIER")
    }
    assert tiers == {
        "person 0 posture": [(0, "stand"), (4033, "<sit> & 坐")],
        "person 0 gesture": [(3000, "wave (left)")],
        "person 3 posture": [(1000, "=walk")],
        "person 3 gesture": [],
    }
    run("convert", document, tmp_path / "back")
    assert labels_of(tmp_path / "back") == labels_of(take)


def test_only_what_was_changed_in_elan_counts_as_edited(take, document):
    assert run("recognize", take, "-o", take, "--overwrite").exit_code == 0
    run("convert", take, document, "--overwrite")
    assert "坐" in document.with_name("take-earlier.eaf").read_text()
    document.write_text(document.read_text().replace(">wave", ">salute"))
    assert "--overwrite" in run("convert", document, take).output
    assert run("convert", document, take, "--overwrite").exit_code == 0
    assert edited_files(take) == [take / "gestures.csv"]
    assert "salute" in [segment.action for segment in read_labels(take).tiers["gesture"]]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "<html/>",
        lambda text: text.replace('TIME_SLOT_REF1="ts', 'TIME_SLOT_REF1="gone'),
        lambda text: text.replace('TIME_VALUE="3000"', ""),
        lambda text: text.replace('TIME_VALUE="3000"', 'TIME_VALUE="9000"'),
        lambda text: text.replace("person 3", "person 8"),
    ],
)
def test_a_damaged_document_gets_one_line_and_costs_nothing(take, document, damage):
    before = labels_of(take)
    document.write_text(damage(document.read_text()))
    result = run("convert", document, take, "--overwrite")
    [line] = result.output.splitlines()
    assert result.exit_code == 1 and "take.eaf" in line and labels_of(take) == before


TABLES = {
    "ELAN": "default\t\t00:00:04.500\t4.5\t00:00:06.000\t6.0\t00:00:01.500\t1.5\tsit\n"
    "Gestures\t\t00:00:05.000\t5.0\t00:00:07.250\t7.25\t00:00:02.250\t2.25\twave (right)\n",
    "ELAN in milliseconds": '"#file:///a.mp4 -- offset: 0"\n'
    "default\t0\t4500\t6000\tsit\ngesture\t0\t5000\t7250\twave (right)\n",
    "ELAN in columns": "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec\tdefault\tperson 0 gesture\n"
    "4.5\t6.0\t1.5\tsit\t\n5.0\t7.25\t2.25\t\twave (right)\n",
    "BORIS aggregated": "Observation id,Subject,Behavior,Behavioral category,Modifier #1,"
    "Behavior type,Start (s),Stop (s)\n"
    "a,Anna,sit,,,STATE,4.500,6.000\na,Anna,wave,Gestures,right,STATE,5.000,7.250\na,Anna,blink,,,POINT,6.0,NA\n",
    "BORIS events": "Observation id;a\n\nTime;Subject;Behavior;Behavioral category;Modifier 1;Status\n"
    "4,5;;sit;;;START\n"
    "5;;wave;gesture;right;START\n6;;sit;;;STOP\n7,25;;wave;gesture;right;STOP\n",
}


@pytest.mark.parametrize("layout", TABLES)
def test_exported_tables_label_whoever_is_there(take, tmp_path, layout):
    (tmp_path / "labels.txt").write_text(TABLES[layout])
    for folder in (take, tmp_path / "new"):
        assert run("convert", tmp_path / "labels.txt", folder, "--overwrite").exit_code == 0
        found = labels_of(folder)
        assert (found["action"], found["gesture"]) == ([(0, 4.5, 6, "sit", "")], [(0, 5, 7.25, "wave", "right")])


def test_overlaps_get_further_tiers_and_a_doubtful_person_is_asked_for(take, tmp_path):
    (tmp_path / "a.csv").write_text("Behavior,Start (s),Stop (s)\nsit,1,6\ntalk,2,3\nnod,2.5,4\ntalk,5,7\n")
    run("convert", tmp_path / "a.csv", tmp_path / "new")
    names = {tier: [row[3] for row in own] for tier, own in labels_of(tmp_path / "new").items()}
    assert names == {"action": ["sit"], "action_2": ["talk", "talk"], "action_3": ["nod"]}
    assert "'person 0', 'person 3'" in run("convert", tmp_path / "a.csv", take, "--overwrite").output

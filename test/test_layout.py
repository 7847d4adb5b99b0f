import ast
from pathlib import Path

import actpose

PACKAGE = Path(actpose.__file__).parent
LAYERS = [
    {"__init__"},
    {"cli"},
    {"ros"},
    {"tracking"},
    {"training", "evaluation", "drawing"},
    {"calibration"},
    {"pipeline"},
    {"formats"},
    {"cues", "pose", "actions"},
    {"records"},
    {"body", "cameras"},
    {"settings", "compiled", "files"},
    {"errors", "cache", "interrupts"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path, part, f"{prefix}{alias.name}".split(".")) for alias in node.names)


def test_imports_point_down_and_the_stages_meet_only_in_records():
    upward = [
        (path.name, name[1])
        for path, part, name in imports()
        if name[0] == "actpose"
        and name[1] != part
        and (DEPTH[name[1]] < DEPTH[part] or {part, name[1]} <= {"cues", "pose", "actions"})
    ]
    assert not upward


def test_only_the_nodes_import_ros():
    assert {part for _, part, name in imports() if name[0] == "rclpy"} == {"ros"}

"""Each tool's way to lay out a calibration. Lengths and axes stay as the file has them. Raises ValueError."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from actpose.formats.calibration.cameras import Calibration, CameraCalibration
from actpose.formats.calibration.trees import Tree, checked_motion, find, flag, number, numbers, table, text

_MATRIX = ("matrix", "camera_matrix", "K", "intrinsic_matrix", "mtx")
_DISTORTION = ("distortions", "distortion_coefficients", "distortion_coeffs", "dist_coeffs", "dist_coef", "dist", "D")
_ROTATION = ("rotation", "rotation_vector", "rotation_matrix", "rvec", "R", "Rot")
_TRANSLATION = ("translation", "translation_vector", "tvec", "T")
_PINHOLE_MODELS = ("", "plumb_bob", "rational_polynomial", "radtan", "none")
_FISHEYE_MODELS = ("equidistant", "equi", "fisheye")
_TERM_COUNTS = (4, 5, 8, 12, 14)


def calibration_in(tree: Tree, path: Path, name: str) -> Calibration:
    """The layout is told by its keys. `name` is for a file that holds one camera."""
    cameras = find(tree, "cameras")
    metadata = find(tree, "metadata")
    fps = number(metadata, "fps") if isinstance(metadata, dict) else None
    if fps is not None and not 0.01 <= fps <= 10000:
        raise ValueError(f"`fps` cannot be {fps:g}")
    if "humaneva" in tree:
        return Calibration(path, [_humaneva(name, tree)], unit="mm", up="z")
    if isinstance(cameras, list) and all(find(table(camera), "distCoef") for camera in cameras):
        return Calibration(path, _each(_by_name(cameras)), fps, unit="cm", up="-y")  # Panoptic
    if isinstance(cameras, list):
        return Calibration(path, _each(_by_name(cameras)), fps)
    if isinstance(cameras, dict):
        return Calibration(path, _each(_posed_by_caliscope(cameras)), fps)
    ports = {key: value for key, value in tree.items() if isinstance(value, dict) and "port" in value}
    if ports:  # caliscope's older config.toml, whose other tables are of the board and of camera pairs.
        return Calibration(path, _each(_posed_by_caliscope(ports)), fps)
    if find(tree, "names"):
        return Calibration(path, _each(_by_suffix(tree)), fps)  # EasyMocap
    if find(tree, "M1", "K1", "camera_matrix_1"):
        return Calibration(path, _each(_stereo_pair(tree)), fps)
    if find(tree, *_MATRIX):
        return Calibration(path, _each([(name, tree)]), fps)  # ROS and OpenCV
    tables = [(key, value) for key, value in tree.items() if isinstance(value, dict) and value is not metadata]
    if tables and all(find(value, "intrinsics") for _, value in tables):
        return Calibration(path, _kalibr(tables), fps, unit="m")
    tables = [(key, value) for key, value in tables if find(value, *_MATRIX, *_DISTORTION, *_ROTATION, "size")]
    return Calibration(path, _each((text(value, "name") or key, value) for key, value in tables), fps)  # Anipose


def distortion_terms(model: str, terms: np.ndarray) -> tuple[np.ndarray, bool]:
    """OpenCV's terms for a model as ROS or Kalibr names it, and whether they are the fisheye's."""
    fisheye = model in _FISHEYE_MODELS
    if not fisheye and model not in _PINHOLE_MODELS:
        known = ", ".join((*_PINHOLE_MODELS[1:4], _FISHEYE_MODELS[0]))
        raise ValueError(f"the distortion model '{model}' is not supported, only {known}")
    if fisheye and not terms[4:].any():
        terms = terms[:4]
    if len(terms) not in ((0, 4) if fisheye else (0, *_TERM_COUNTS)):
        raise ValueError(f"its distortion model cannot have {len(terms)} terms")
    return (terms if len(terms) else np.zeros(4)), fisheye


def _camera(name: str, tree: Tree) -> CameraCalibration:
    model = "fisheye" if flag(tree, "fisheye") or flag(tree, "fisheye_model") else _model(tree)
    terms = np.zeros(0) if model == "none" else numbers(tree, *_DISTORTION, counts=(0, *_TERM_COUNTS))
    matrix = numbers(tree, *_MATRIX, counts=(9,)).reshape(3, 3)
    offset = number(tree, "time_offset") or 0.0
    lens = distortion_terms(model, terms)
    return CameraCalibration(name, matrix, *lens, _size(tree), _pose(tree), offset, moves=flag(tree, "moves"))


def _model(tree: Tree) -> str:
    projection = text(tree, "camera_model").lower()
    if projection not in ("pinhole", *_PINHOLE_MODELS, *_FISHEYE_MODELS):
        raise ValueError(f"the camera model '{projection}' is not supported, only pinhole")
    return text(tree, "distortion_model").lower() or projection.replace("pinhole", "")


def _size(tree: Tree) -> tuple[int, int] | None:
    keys = ("size", "resolution", "image_size")
    sides = [number(tree, "image_width", "width", "W"), number(tree, "image_height", "height", "H")]
    width, height = numbers(tree, *keys, counts=(2,)) if find(tree, *keys) else sides
    # EasyMocap writes 0 or -1 for a size that it does not know.
    if width is None or height is None or width == height in (0, -1):
        return None
    if min(width, height) < 1:
        raise ValueError(f"its image size cannot be {width:g}x{height:g}")
    return round(width), round(height)


def _pose(tree: Tree) -> np.ndarray | None:
    if find(tree, *_TRANSLATION) is None and find(tree, *_ROTATION[:-2]) is None:
        return None  # A lone R is a rectification.
    rotation, translation = numbers(tree, *_ROTATION, counts=(3, 9)), numbers(tree, *_TRANSLATION, counts=(3,))
    return np.linalg.inv(checked_motion(rotation, translation))


def _each(
    tables: Iterable[tuple[str, Tree]], read: Callable[[str, Tree], CameraCalibration] = _camera
) -> list[CameraCalibration]:
    cameras = []
    for name, tree in tables:
        try:
            cameras.append(read(name, tree))
        except ValueError as error:
            raise ValueError(f"camera {name}: {error}") from error
    return cameras


def _by_name(cameras: list) -> list[tuple[str, Tree]]:
    return [(text(table(camera), "name", "id") or str(index), camera) for index, camera in enumerate(cameras)]


def _posed_by_caliscope(cameras: Tree) -> list[tuple[str, Tree]]:
    tables = [(text(table(camera), "name", "cam_id", "port") or key, camera) for key, camera in cameras.items()]
    return [(name, camera) for name, camera in tables if find(camera, *_MATRIX) and not flag(camera, "ignore")]


def _by_suffix(tree: Tree) -> list[tuple[str, Tree]]:
    names = find(tree, "names")
    if not isinstance(names, list) or not all(isinstance(name, str | int) for name in names):
        raise ValueError("`names` must be a list of camera names")
    tables: dict[str, Tree] = {str(name): {} for name in names}
    for key, value in tree.items():
        part, _, name = key.partition("_")
        tables.get(name, {})[part] = value
    return list(tables.items())


def _stereo_pair(tree: Tree) -> list[tuple[str, Tree]]:
    """R and T lead from the first camera to the second."""
    first, second = (
        tree
        | {
            "matrix": find(tree, f"M{n}", f"K{n}", f"camera_matrix_{n}"),
            "distortions": find(tree, f"D{n}", f"dist_coeffs_{n}"),
        }
        for n in "12"
    )
    origin = {"rotation": [0, 0, 0], "translation": [0, 0, 0]} if find(tree, *_TRANSLATION) else {}
    return [("1", first | origin), ("2", second)]


def _kalibr(tables: list[tuple[str, Tree]]) -> list[CameraCalibration]:
    """The world is the IMU's frame where there is one, else the first camera's."""
    previous = None

    def read(name: str, tree: Tree) -> CameraCalibration:
        nonlocal previous
        _model(tree)
        fx, fy, cx, cy = numbers(tree, "intrinsics", counts=(4,))
        camera = _camera(name, tree | {"matrix": [fx, 0, cx, 0, fy, cy, 0, 0, 1]})
        if find(tree, "T_imu_cam"):
            previous = _motion(tree, "T_imu_cam")
        elif find(tree, "T_cam_imu"):
            previous = np.linalg.inv(_motion(tree, "T_cam_imu"))
        else:
            previous = np.eye(4) if previous is None else previous @ np.linalg.inv(_motion(tree, "T_cn_cnm1"))
        shift = (number(tree, "timeshift_cam_imu") or 0) - (number(tables[0][1], "timeshift_cam_imu") or 0)
        return replace(camera, world_from_camera=previous, time_offset=-shift, topic=text(tree, "rostopic"))

    return _each(sorted(tables, key=lambda item: (len(item[0]), item[0])), read)


def _motion(tree: Tree, key: str) -> np.ndarray:
    rows = numbers(tree, key, counts=(16,)).reshape(4, 4)
    return checked_motion(rows[:3, :3], rows[:3, 3])


def _humaneva(name: str, tree: Tree) -> CameraCalibration:
    values = numbers(tree, "humaneva", counts=(22,))
    fx, fy, cx, cy, skew = values[:5]
    matrix = np.array([[fx, skew * fx, cx], [0, fy, cy], [0, 0, 1]])
    pose = np.linalg.inv(checked_motion(values[10:19], values[19:]))
    return CameraCalibration(name, matrix, values[5:10], world_from_camera=pose)

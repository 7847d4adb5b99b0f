import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_files import (
    CALIBRATION_WRITERS,
    SAMPLE,
    camera_from_world,
    in_other_world,
    run,
    sample_rig,
    settings,
    write_storage,
    write_toml,
)

from actpose.errors import InputError
from actpose.formats.calibration import load_calibration, read_calibration
from actpose.formats.recording import open_recording

POINTS = np.random.default_rng(0).uniform((-1, -1, 0), (1, 1, 2), (20, 3))
TEXT = (SAMPLE / "calibration.toml").read_text()


def assert_is_the_rig(cameras, rig):
    assert sorted(camera.name for camera in cameras) == sorted(rig)
    for camera in cameras:
        own = rig[camera.name]
        model = cv2.fisheye if own.get("fisheye") else cv2
        arguments = (np.array(own[key]) for key in ("rotation", "translation", "matrix", "distortions"))
        np.testing.assert_allclose(
            camera.project(POINTS), model.projectPoints(POINTS[:, None], *arguments)[0][:, 0], atol=1e-3
        )


@pytest.fixture
def videos(tmp_path):
    for video in SAMPLE.glob("*.mp4"):
        (tmp_path / video.name).symlink_to(video)
    return tmp_path


@pytest.mark.parametrize("tool", CALIBRATION_WRITERS)
def test_each_tools_files_are_found_and_give_the_same_cameras(videos, tool):
    CALIBRATION_WRITERS[tool](videos, sample_rig())
    assert_is_the_rig(open_recording(videos, settings()).cameras, sample_rig())


@pytest.mark.parametrize("tool", ["easymocap", "panoptic", "kalibr", "opencv_xml", "humaneva"])
def test_any_calibration_converts_to_toml(tmp_path, tool):
    CALIBRATION_WRITERS[tool](tmp_path, sample_rig())
    assert run("convert", tmp_path, tmp_path / "out" / "rig.toml").exit_code == 0
    assert_is_the_rig(read_calibration(tmp_path / "out" / "rig.toml", settings()), sample_rig())


def test_a_fisheye_goes_by_its_flag(tmp_path):
    rig = {
        name: own | {"fisheye": True, "distortions": [0.05, -0.01, 0.002, 0.0]} for name, own in sample_rig().items()
    }
    assert_is_the_rig(read_calibration(write_toml(tmp_path / "a.toml", rig), settings()), rig)


@given(st.sampled_from([1, 100, 1000]), st.sampled_from([0, 90, -90, 180]), st.integers(2, 4))
def test_unit_and_up_axis_are_found_and_said(tmp_path_factory, scale, degrees, count):
    rig = dict(list(sample_rig().items())[:count])
    path = write_toml(tmp_path_factory.mktemp("rig") / "a.toml", in_other_world(rig, scale, degrees))
    calibration = load_calibration(path, settings())
    assert_is_the_rig(calibration.placed_cameras(), rig)
    assert set(calibration.guesses) == {key for key, odd in (("unit", scale != 1), ("up", degrees)) if odd}


def test_an_ambiguous_unit_is_asked_for(tmp_path):
    path = write_toml(tmp_path / "a.toml", in_other_world(sample_rig(), 200))
    with pytest.raises(InputError, match=r"a\.toml.*recording\.unit"):
        load_calibration(path, settings())
    assert not load_calibration(path, settings(unit="mm")).guesses


def test_a_camera_on_its_side_does_not_turn_the_world(tmp_path):
    rig = sample_rig()
    rolled = cv2.Rodrigues(np.array([0, 0, np.pi / 2]))[0] @ camera_from_world(rig["cam1"])[:3]
    rig["cam1"] |= {"rotation": cv2.Rodrigues(rolled[:, :3])[0].ravel().tolist(), "translation": rolled[:, 3].tolist()}
    for own in (rig, {"cam1": rig["cam1"]}):
        assert_is_the_rig(read_calibration(write_toml(tmp_path / "a.toml", own), settings()), own)


def test_a_world_at_the_first_camera_is_levelled(tmp_path):
    CALIBRATION_WRITERS["kalibr"](tmp_path, sample_rig(), with_imu=False)
    calibration = load_calibration(tmp_path, settings())
    heights = [np.linalg.inv(camera_from_world(own))[2, 3] for own in sample_rig().values()]
    np.testing.assert_allclose([camera.centre[2] for camera in calibration.placed_cameras()], heights, atol=0.15)
    assert set(calibration.guesses) == {"floor"}


def test_a_stereo_pair_in_two_files(tmp_path):
    first, second, *_ = sample_rig().values()
    motion = camera_from_world(second) @ np.linalg.inv(camera_from_world(first))
    lenses = {"M1": first["matrix"], "D1": first["distortions"], "M2": second["matrix"], "D2": second["distortions"]}
    write_storage(tmp_path / "intrinsics.yml", lenses)
    write_storage(tmp_path / "extrinsics.yml", {"R": motion[:3, :3], "T": motion[:3, 3]})
    one, two = read_calibration(tmp_path / "extrinsics.yml", settings(up="z"))
    np.testing.assert_allclose(two.world_from_camera @ motion, one.world_from_camera, atol=1e-9)


def test_yaml_keeps_names_as_text_and_reads_short_exponents(tmp_path):
    (tmp_path / "camera_info.yaml").write_text(
        "camera_name: 010\nimage_width: 640\nimage_height: 480\ncamera_model: plumb_bob\n"
        "camera_matrix: {rows: 3, cols: 3, data: [500, 0, 320, 0, 500, 240, 0, 0, 1]}\n"
        "distortion_coefficients: [1e-05, 0, 0, 0]\n"
    )
    [camera] = load_calibration(tmp_path / "camera_info.yaml", settings()).cameras
    assert (camera.name, camera.distortion[0], camera.world_from_camera) == ("010", 1e-5, None)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        ("# Küche\n" + TEXT).encode("cp1252"),
        TEXT.replace("matrix", "Matrix").replace("[640, 480]", '["640", 480.0]').encode(),
    ],
    ids=["notepad", "ansi", "typed"],
)
def test_toml_as_people_save_it(tmp_path, content):
    (tmp_path / "a.TOML").write_bytes(content)
    assert_is_the_rig(read_calibration(tmp_path / "a.TOML", settings()), sample_rig())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", TEXT[:200], "line|end of document"),
        ("a.toml", "", "no calibrated camera"),
        ("a.toml", TEXT.replace("576.8000000000001", "0"), "cam1.*not calibrated"),
        ("a.toml", TEXT.replace("576.8000000000001", "nan"), "cam1.*not a usable number"),
        ("a.toml", TEXT.replace("576.8000000000001", "576,8"), "cam1.*10 numbers"),
        ("a.toml", TEXT.replace("translation", "translaton", 1), "cam1.*translation. is missing"),
        ("a.toml", TEXT.replace('"cam2"', '"cam1"'), "2 cameras that are named cam1"),
        ("a.toml", TEXT.replace("size", "fish_eye = 'ture'\nsize", 1), "true or false"),
        ("a.toml", "\0".join(TEXT), "UTF-8"),
        ("a.yaml", "cam0: {camera_model: ds, intrinsics: [1, 1, 1, 1, 1, 1]}", "model 'ds' is not supported"),
        ("a.yaml", "K: 1\nK: 2", "twice"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.xml", "<a>", "line 1"),
        ("a.txt", TEXT, r"end in \.toml"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_one_line(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"^[^\n]*{name}[^\n]*({cause})[^\n]*$"):
        load_calibration(tmp_path / name, settings())


@pytest.mark.parametrize(
    ("file", "name", "centre"),
    [
        ("pose2sim_toml/Calib_qualisys.toml", "cam_01", (1.460, -1.909, 1.897)),
        ("pose2sim_toml/Calib_scene.toml", "cam01", (1.475, -1.960, 1.892)),
        ("freemocap_toml/freemocap_test_data.toml", "Cam2", (1407.341, -765.068, 2170.473)),
        ("anipose_toml/aniposelib_12cam.toml", "cam091", (-78.779, 125.142, 1473.768)),
        ("caliscope_toml/post_optimization_camera_array.toml", "port_0", (0.944, 0.756, -0.164)),
        ("easymocap/a_extri.yml", "2", (1.586, -5.526, 1.179)),
        ("panoptic/calibration_160906_band1.json", "hd_00_00", (-270.669, -151.834, -21.475)),
    ],
)
def test_real_files_give_the_known_centres(data, file, name, centre):
    camera = load_calibration(data / "calibrations" / file, settings(unit="m", up="z")).match([name])[name]
    np.testing.assert_allclose(camera.world_from_camera[:3, 3], centre, atol=1e-3)


@pytest.mark.parametrize(("file", "fisheye"), [("voxblox_euroc_camchain.yaml", True), ("openvins_euroc.yaml", False)])
def test_real_kalibr_files_give_the_known_baseline(data, file, fisheye):
    first, second = read_calibration(data / "calibrations" / "kalibr" / file, settings())
    np.testing.assert_allclose((second.centre - first.centre) @ first.rotation, (0.110, 0, 0), atol=1e-3)
    assert first.lens.fisheye == fisheye


def test_a_real_opencv_file_in_millimetres_with_z_down(data):
    [camera] = read_calibration(data / "calibrations" / "opencv_xml" / "config.xml", settings())
    same = read_calibration(data / "real" / "seated" / "calibration.toml", settings())[0]
    np.testing.assert_allclose(camera.world_from_camera, same.world_from_camera, atol=1e-4)


@pytest.mark.parametrize(
    ("file", "focal"),
    [
        ("ros_yaml/usb_cam_camera_info.yaml", 438.783),
        ("ros_yaml/camera_info_manager_test_calibration.yaml", 1168.68),
        ("opencv_filestorage/left_intrinsics.yml", 535.916),
        ("opencv_filestorage/intrinsics.yml", 534.803),
        ("caliscope_toml/not_sufficient_stereopairs_camera_array.toml", 1540.748),
    ],
)
def test_real_files_with_lenses_only(data, file, focal):
    camera = load_calibration(data / "calibrations" / file, settings()).cameras[0]
    assert (camera.lens().focal, camera.world_from_camera) == (pytest.approx(focal, abs=1e-3), None)


@pytest.mark.parametrize("unknown", [0, -1])
def test_easymocap_need_not_know_the_image_size(videos, unknown):
    rig = {name: own | {"size": [unknown, unknown]} for name, own in sample_rig().items()}
    CALIBRATION_WRITERS["easymocap"](videos, rig)
    with (videos / "intri.yml").open("a") as file:
        file.writelines(f"{side}_{name}: {unknown}\n" for name in rig for side in "HW")
    cameras = open_recording(videos, settings()).cameras
    assert_is_the_rig(cameras, sample_rig())
    assert {camera.lens.size for camera in cameras} == {(640, 480)}


def test_caliscopes_older_config_is_found_and_its_pairs_are_no_cameras(tmp_path):
    rig = {f"port_{name[-1]}": own for name, own in sample_rig().items()}
    tables = {"charuco": {"columns": 4}, "stereo_1_2": {"rotation": [0, 1, 0], "translation": [1, 0, 0], "RMSE": 0.4}}
    for name, own in rig.items():
        (tmp_path / f"{name}.mp4").symlink_to(SAMPLE / f"{own['name']}.mp4")
        tables[f"cam_{name[-1]}"] = {key: own[key] for key in own if key != "name"} | {"port": int(name[-1])}
    write_toml(tmp_path / "config.toml", tables)
    assert_is_the_rig(open_recording(tmp_path, settings()).cameras, rig)

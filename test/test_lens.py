import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actpose.cameras.lens import Lens

MATRIX = np.array([[500.0, 0, 320], [0, 510, 240], [0, 0, 1]])
slopes = st.floats(-0.5, 0.5)


@given(slopes, slopes)
def test_pinhole_follows_browns_formula(x, y):
    k1, k2, p1, p2, k3 = terms = np.array([-0.25, 0.07, 0.002, -0.001, 0.01])
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3
    bent = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
    np.testing.assert_allclose(
        Lens((640, 480), MATRIX, terms).project(np.array([[3 * x, 3 * y, 3]]))[0], MATRIX[:2] @ (*bent, 1)
    )


@pytest.mark.parametrize(
    ("terms", "fisheye"),
    [([-0.25, 0.07, 0.002, 0], False), ([0.5, -0.1, 0, 0, 0.01, 0.8, 0.02, 0], False), ([0.05, -0.01, 0.002, 0], True)],
)
@given(slopes, slopes)
def test_rays_undo_projection(terms, fisheye, x, y):
    lens, point = Lens((640, 480), MATRIX, np.array(terms), fisheye), np.array([[x, y, 1.0]])
    np.testing.assert_allclose(lens.rays(lens.project(point)), point / np.linalg.norm(point), atol=1e-5)


def test_where_the_distortion_folds_back_there_is_no_answer():
    lens = Lens((720, 1280), MATRIX, np.array([-0.334, 0, 0, 0]))
    assert np.isnan(lens.project(np.array([[np.tan(np.radians(60)), 0, 1], [0, 0, -1]]))).all()
    assert np.isnan(lens.rays(np.array([[320 + 500 * 0.8, 240]]))).all()

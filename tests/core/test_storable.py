import numpy as np
import pytest

from oddsift_core import storable


def test_text_that_looks_like_a_tag_stays_text():
    value = {"array": ["array", "<f4", [0], "x"], "object": ["object", "Model", {}]}
    assert storable.load(storable.dump(value)) == value


@pytest.mark.parametrize("array", [np.eye(3).T[:, :2], np.empty((4, 0), np.int8), np.ones(2, bool)])
def test_arrays_keep_their_type_shape_and_values(array):
    np.testing.assert_array_equal(storable.load(storable.dump(array)), array, strict=True)

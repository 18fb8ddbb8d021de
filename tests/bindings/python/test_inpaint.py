import gmrf
import numpy as np
import pytest
from oracles import assert_close, laplacian


@pytest.mark.parametrize(("prior", "power"), [("membrane", 1), ("thin-plate", 2)])
def test_the_fill_is_the_conditional_mean(prior, power):
    image = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    missing = np.zeros((8, 8), bool)
    missing[2:4, 3:7] = True
    precision = np.linalg.matrix_power(laplacian(8).toarray(), power)
    hole, expected = missing.ravel(), image.reshape(64, 3).astype(float)
    pull = precision[np.ix_(hole, ~hole)] @ expected[~hole]
    expected[hole] = -np.linalg.solve(precision[np.ix_(hole, hole)], pull)
    assert_close(gmrf.inpaint(image, missing, prior=prior).mean, expected.reshape(8, 8, 3), 1e-8)


def test_nan_and_masks_mark_holes_and_samples_spread_by_the_sd():
    image = np.random.default_rng(0).normal(size=(20, 12)).cumsum(axis=0).T
    image[3:6, 4:9] = np.nan
    known = np.isfinite(image)
    fill = gmrf.inpaint(image, sd=True, samples=500, seed=2)
    assert_close(gmrf.inpaint(np.ma.masked_invalid(image)).mean, fill.mean)
    assert np.array_equal(fill.mean[known], image[known]) and not fill.sd[known].any()
    assert np.isnan(image[3, 4])
    assert fill.samples.shape == (500, 12, 20)
    assert_close(fill.samples.std(axis=0)[~known] / fill.sd[~known], np.ones(15), 0.1)


def test_a_gap_in_one_channel_leaves_the_others_alone():
    image = np.array([[[0, 1], [np.nan, 50], [4, 3], [9, 9]]])
    fill = gmrf.inpaint(image, prior="membrane", sd=True, samples=1)
    assert_close(fill.mean[0, 1], [2, 50])
    assert fill.sd[0, 1, 0] > 0 and fill.sd[0, 1, 1] == 0 and fill.samples[0, 0, 1, 1] == 50


def test_an_image_without_holes_is_returned_and_a_wrong_mask_refused():
    assert_close(gmrf.inpaint(np.eye(3)).mean, np.eye(3))
    with pytest.raises(gmrf.InvalidInput, match=r"missing has shape \(3, 2\)"):
        gmrf.inpaint(np.ones((2, 3)), np.zeros((3, 2)))


def test_a_drawn_mask_is_read_by_the_commands_rules():
    assert gmrf.marked_pixels([[0, 3, 200]]).tolist() == [[False, True, True]]
    assert gmrf.marked_pixels([[0, 3, 200]], invert=True).tolist() == [[True, True, False]]
    assert gmrf.marked_pixels([[0, 3, 200]], kind="lossy-drawing").tolist() == [[0, 0, 1]]
    assert gmrf.marked_pixels([[0, np.nan, -2]], kind="numbers").tolist() == [[0, 0, 1]]
    assert gmrf.marked_pixels([[[9, 0], [0, 40]]], opaque=255).tolist() == [[0, 1]]
    assert gmrf.marked_pixels([[0, 1]], colour_table=[[0, 0, 9], [0, 0, 0]]).tolist() == [[1, 0]]


def test_holes_grow_and_no_data_is_always_filled():
    ramp = [[10, 20, 30, 40, 50, 60, 70]]
    image = np.array([[10, 20, 99, 99, 99, 60, 70]], np.float32)
    assert_close(gmrf.inpaint(image, [[0, 0, 0, 1, 0, 0, 0]], grow=1, prior="membrane").mean, ramp)
    image[0, 2:4] = -3.4e38, np.nan
    fill = gmrf.inpaint(image, [[0, 0, 0, 0, 1, 0, 0]], no_data=-3.4e38, prior="membrane")
    assert_close(fill.mean, ramp)


def test_erased_pixels_come_out_opaque_and_other_transparency_stays():
    fill = gmrf.inpaint([[[10, 128], [99, 0], [30, 255]]], opaque=255, prior="membrane")
    assert_close(fill.mean, [[[10, 128], [20, 255], [30, 255]]])
    fill = gmrf.inpaint([[[10, 0], [99, 0], [30, 255]]], [[0, 1, 0]], opaque=255, prior="membrane")
    assert_close(fill.mean, [[[10, 0], [20, 0], [30, 255]]])

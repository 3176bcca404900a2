"""Tiles and fixed batches keep the number of compiled kernels small, and change no result."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from fer_tf.datasets.demo import portrait
from fer_tf.vision import proposals
from fer_tf.vision.batching import in_fixed_batches


@pytest.mark.parametrize("count", [0, 1, 3, 4, 5, 9])
def test_fixed_batches_give_what_one_call_would(count):
    shapes = set()

    @tf.function
    def function(items):
        shapes.add(tuple(items.shape))
        return items + 1, tf.reduce_sum(items, 1)

    items = np.random.default_rng(count).integers(9, size=(count, 2))
    more, sums = tf.function(lambda items: in_fixed_batches(function, items, 4))(items)
    np.testing.assert_equal([more.numpy(), sums.numpy()], [items + 1, items.sum(1)])
    assert shapes == {(4, 2)}


def test_tiles_of_few_shapes_cover_every_level_once():
    shapes = set()
    for ends in np.random.default_rng(0).integers(1, 1500, (200, 2), np.int32):
        origins, grid = (part.numpy() for part in proposals._tiles(tf.constant(ends)))
        covered = np.zeros(ends, int)
        for top, left in origins:
            covered[top : top + 2 * grid[0], left : left + 2 * grid[1]] += 1
        assert (covered == 1).all() and (origins < ends).all()
        shapes.add(tuple(grid))
    assert shapes <= set(itertools.product(range(16, 97, 16), repeat=2))


@pytest.mark.parametrize(("height", "width"), [(12, 13), (45, 60), (213, 203), (202, 411)])
def test_tiles_propose_what_the_whole_level_would(height, width, monkeypatch):
    level = tf.image.resize(
        np.tile(portrait()[100:340, 150:380], (height // 12, width // 12, 1))[::9, ::9], (height, width)
    )
    tiled = proposals._search_level(level)
    monkeypatch.setattr(proposals, "_tiles", lambda ends: (tf.zeros([1, 2], tf.int32), (ends + 1) // 2))
    whole = proposals._search_level(level)
    assert len(whole[0])
    for ours, expected in zip(tiled, whole, strict=True):
        np.testing.assert_allclose(np.sort(ours, 0), np.sort(expected, 0), atol=1e-3)

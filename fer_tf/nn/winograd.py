"""Convolution by Winograd's minimal filtering (Lavin and Gray 2016), which oneDNN lacks on most processors.

Tiles of the input and the kernel are both read as polynomials, and multiplied at a few points. A tile of 4x4 outputs
then takes 36 products in place of 144, or 64 in place of 400 for a 5x5 kernel. Every step is a matrix product.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import tensorflow as tf

TILE, FEWEST_CHANNELS = 4, 64
POINTS = (0, 1, -1, 2, -2, 1 / 2, -1 / 2)  # And infinity. These keep the rounding errors small.


def pays(side: int, kernel_shape: Sequence[int]) -> bool:
    """The transforms' cost grows with the side, and what they save with the channels."""
    taps, _, inputs, outputs = kernel_shape
    return taps in (3, 5) and inputs >= FEWEST_CHANNELS and TILE <= side <= outputs / 2


def convolve(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """As `tf.nn.conv2d(x, kernel, 1, "SAME")`, for square maps and a 3x3 or 5x5 kernel."""
    side, (taps, _, inputs, outputs) = x.shape[1], kernel.shape
    of_input, of_kernel, of_output = _transforms(side, taps)
    points, tiles = TILE + taps - 1, -(-side // TILE)
    weights = tf.reshape(np.kron(of_kernel, of_kernel) @ tf.reshape(kernel, [taps**2, -1]), [-1, inputs, outputs])
    x = tf.reshape(_along_both(of_input, tf.transpose(x, [1, 2, 0, 3])), [points, tiles, points, -1])
    y = tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [points**2, -1, inputs]) @ weights
    y = tf.transpose(tf.reshape(y, [points, points, tiles, -1]), [0, 2, 1, 3])
    return tf.transpose(tf.reshape(_along_both(of_output, y), [side, side, -1, outputs]), [2, 0, 1, 3])


def _along_both(matrix: np.ndarray, maps: tf.Tensor) -> tf.Tensor:
    """Apply it down and across maps whose rows and columns are their first two axes."""
    after, before = matrix.shape
    return matrix @ tf.reshape(matrix @ tf.reshape(maps, [before, -1]), [after, before, -1])


@cache
def _transforms(side: int, taps: int) -> tuple[np.ndarray, ...]:
    """Along one axis: from the input to every tile's points, from the kernel to the points, and back to the output."""
    points, tiles = TILE + taps - 1, -(-side // TILE)

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander(POINTS[: points - 1], terms, increasing=True), np.eye(terms)[-1]])

    windows = np.array([np.eye(points, side, tile * TILE - taps // 2) for tile in range(tiles)])
    of_input = np.einsum("ip,tis->pts", np.linalg.inv(evaluation(points)), windows).reshape(-1, side)
    of_output = np.einsum("po,tu->topu", evaluation(TILE), np.eye(tiles)).reshape(TILE * tiles, -1)[:side]
    return tuple(each.astype(np.float32) for each in (of_input, evaluation(taps), of_output))

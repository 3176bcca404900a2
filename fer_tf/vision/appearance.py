"""What a face looks like, to tell one person from the next. This is not face recognition: it holds within a recording.

Its colours, as histograms from brow to chin, outlast a change of expression or of brightness.
Its edges outlast any change of light, but hardly one of expression. Two faces are alike if either is.
"""

import numpy as np
import tensorflow as tf

from fer_tf.vision.boxes import sampled

SIDE = 24
# The centres of the bins: of the height in the aligned face, and of logarithms of brightness and of colour ratios.
BANDS, BRIGHTNESS, TINTS = np.linspace(-0.8, 0.8, 5), np.linspace(-1.75, 0.5, 10), np.linspace(-0.15, 0.66, 28)
COLOURS, EDGES = len(BANDS) * len(BRIGHTNESS) * 2 * len(TINTS), SIDE * (SIDE // 2 - 1)
APPEARANCE_SHAPE = (COLOURS + EDGES,)
EDGE_WEIGHT = 1.1
LEVELS = 400  # Of a uint8, for a unit length.

_GRID = np.dstack(np.meshgrid(*[np.linspace(-1, 1, SIDE, dtype=np.float32)] * 2))
_RADII = np.linalg.norm(_GRID, axis=2, keepdims=True)
_OUTSIDE = -1e6  # So that any blend with what lies outside the picture is negative too.


def describe_appearance(image: tf.Tensor, poses: tf.Tensor) -> tf.Tensor:
    """The faces at [N, 4] poses of a uint8 RGB image, as uint8 [N, *APPEARANCE_SHAPE]."""
    pixels = _aligned(image, poses)
    inside = tf.cast(pixels[..., :1] >= 0, tf.float32) * (_RADII <= 1)
    pixels, middle = tf.nn.relu(pixels), inside * (_RADII < 0.6)
    total, count = (tf.reduce_sum(part, [1, 2, 3], keepdims=True) + 1 for part in (pixels * middle, 3 * middle))
    logs = tf.math.log(pixels * (count / total) + 0.06)
    brightness, tints = tf.split(logs @ np.array([[1 / 3, 1, 0], [1 / 3, -1, 1], [1 / 3, 0, -1]]), [1, 2], 3)
    colours, edges = _colours(brightness, tints, inside), _edges(brightness, inside)
    return tf.saturate_cast(tf.concat([colours * LEVELS, edges * LEVELS + 128], 1) + 0.5, tf.uint8)


def appearance_distances(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """[N, M] distances between N and M appearances, or means of such: 0 if equal, and at most 1.42."""
    parts = (tf.split(tf.cast(part, tf.float32), [COLOURS, EDGES], 1) for part in (first, second))
    # Whole numbers below 2**24, so no processor rounds them in its own way.
    colours, edges = (
        tf.reduce_sum(a * a, 1, keepdims=True) + tf.reduce_sum(b * b, 1) - 2 * tf.matmul(a, b, transpose_b=True)
        for a, b in zip(*parts, strict=True)
    )
    return tf.sqrt(tf.nn.relu(tf.minimum(colours, edges * EDGE_WEIGHT**2))) / LEVELS


def _aligned(image: tf.Tensor, poses: tf.Tensor) -> tf.Tensor:
    """Only the inscribed disc is whole."""
    direction, centres = tf.split(poses, 2, 1)
    sides = tf.norm(direction, axis=1, keepdims=True)
    samples = sampled(image, tf.concat([centres - sides / 2, centres + sides / 2], 1), 3 * SIDE, _OUTSIDE)
    half = (SIDE - 1) / 2
    rotation = np.array([[1, 0, -half, 0, 1, -half, 0, 0], [0, -1, half, 1, 0, -half, 0, 0]], np.float32)
    return tf.raw_ops.ImageProjectiveTransformV3(
        images=tf.nn.avg_pool2d(samples, 3, 3, "VALID"),
        transforms=(direction / sides) @ rotation + [0, 0, half, 0, 0, half, 0, 0],
        output_shape=[SIDE, SIDE],
        fill_value=0.0,
        interpolation="BILINEAR",
        fill_mode="NEAREST",
    )


def _colours(brightness: tf.Tensor, tints: tf.Tensor, inside: tf.Tensor) -> tf.Tensor:
    """Square roots of the counts, so that the distance is Hellinger's."""
    places = _shares(_GRID[..., 1], BANDS)[..., None] * (_shares(brightness, BRIGHTNESS) * inside[..., None])
    rows = tf.reshape(places, [-1, SIDE * SIDE, len(BANDS) * len(BRIGHTNESS)])
    columns = tf.reshape(_shares(tints, TINTS), [-1, SIDE * SIDE, 2 * len(TINTS)])
    return tf.math.l2_normalize(tf.sqrt(tf.reshape(tf.matmul(rows, columns, transpose_a=True), [-1, COLOURS])), 1)


def _edges(brightness: tf.Tensor, inside: tf.Tensor) -> tf.Tensor:
    """Steps between neighbouring blocks of 2x2 pixels, down and across."""
    blocks = np.repeat(np.eye(SIDE // 2, dtype=np.float32), 2, 0)
    steps = np.diff(blocks, axis=1)
    both = tf.stack([brightness[..., 0], 1 - inside[..., 0]], 1)
    both = tf.stack([both, tf.linalg.matrix_transpose(both)], 2)
    slopes, outside = blocks.T @ both[:, 0] @ steps, blocks.T @ both[:, 1] @ np.abs(steps)
    return tf.math.l2_normalize(tf.reshape(tf.where(outside > 0, 0.0, slopes), [-1, EDGES]), 1)


def _shares(values: tf.Tensor, centres: np.ndarray) -> tf.Tensor:
    """Each value divided between its two nearest bins, along a new last axis."""
    places = tf.clip_by_value((tf.cast(values, tf.float32) - centres[0]) / np.diff(centres)[0], 0, len(centres) - 1)
    return tf.nn.relu(1 - tf.abs(places[..., None] - np.arange(len(centres))))

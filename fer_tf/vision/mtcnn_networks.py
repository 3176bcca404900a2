"""MTCNN's three networks as TensorFlow functions, on the weights of the mtcnn package.

Pixels are float32 RGB in 0..255. Each network gives the probability of a face, then
where it is, in shares of the input's side. The weights are constants, so an export has nothing to restore.
"""

import io
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import joblib
import lz4.frame
import numpy as np
import tensorflow as tf

Weights = Iterator[np.ndarray]

MARGIN = 10  # The pixels that P-Net reads along an axis, beyond two for each cell.
CORNERS = np.array([0, 0, 1, 1], np.float32)


def p_net(image: tf.Tensor, origin: tf.Tensor, grid: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Scores a grid of 12x12 cells of one [H, W, 3] image, at a stride of 2. Those past its edge mean nothing.

    `origin`, in pixels, and `grid`, in cells, are given as rows, columns. Each cell gets offsets to its corners.
    """
    weights, tile = iter(_load("pnet")), 2 * grid + MARGIN
    size = tf.minimum(tf.shape(image)[:2] - origin, tile)
    x = _convolve(_centre(_filled(image, origin, size, tile, 0)), weights)
    x = _filled(x[0], [0, 0], size - 2, tile - 2, -1e3)  # So that pooling takes nothing from past the edge.
    x = _convolve(_convolve(tf.nn.max_pool2d(x, 2, 2, "VALID"), weights), weights)
    kernel, bias = _heads(weights)
    odds, offsets = tf.split(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "VALID"), bias)[0], [1, 4], -1)
    return tf.sigmoid(odds[..., 0]), offsets


def r_net(patches: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Takes [N, 24, 24, 3]. Gives two corners, [N, 2, 2] as x, y."""
    weights = iter(_load("rnet"))
    x = tf.nn.max_pool2d(_convolve(_centre(patches), weights), 3, 2, "SAME")
    x = tf.nn.max_pool2d(_convolve(x, weights), 3, 2, "VALID")
    scores, offsets = _conclude(_convolve(x, weights), weights)
    return scores, tf.reshape(offsets + CORNERS, [-1, 2, 2])


def o_net(patches: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Takes [N, 48, 48, 3]. Gives two corners and then five landmarks, [N, 7, 2]."""
    weights = iter(_load("onet"))
    x = tf.nn.max_pool2d(_convolve(_centre(patches), weights), 3, 2, "SAME")
    x = tf.nn.max_pool2d(_convolve(x, weights), 3, 2, "VALID")
    x = tf.nn.max_pool2d(_convolve(x, weights), 2, 2, "SAME")
    scores, places = _conclude(_convolve(x, weights), weights)
    pairs = [[0, 1], [2, 3], *([4 + point, 9 + point] for point in range(5))]
    return scores, tf.gather(places + np.pad(CORNERS, (0, 10)), pairs, axis=1)


@cache
def _load(network: str) -> list[np.ndarray]:
    # Not the package's own loader, which would unpickle a file of this name in the working folder.
    packed = Path(str(distribution("mtcnn").locate_file(f"mtcnn/assets/weights/{network}.lz4")))
    # joblib would leave its lz4 reader open on a closed file, and Python reports that with a traceback.
    return joblib.load(io.BytesIO(lz4.frame.decompress(packed.read_bytes())))


def _centre(images: tf.Tensor) -> tf.Tensor:
    return (images - 127.5) / 128


def _filled(image: tf.Tensor, origin: tf.Tensor, size: tf.Tensor, full_size: tf.Tensor, fill: float) -> tf.Tensor:
    """A part of [H, W, C], filled up to [1, *full_size, C]. As a matrix it is copied by rows, not by pixels."""
    channels = image.shape[-1]
    scale = tf.constant([1, channels])
    part = tf.slice(tf.reshape(image, tf.shape(image)[:2] * scale), origin * scale, size * scale)
    filled = tf.pad(part, ((full_size - size) * scale)[:, None] * [0, 1], constant_values=fill)
    return tf.reshape(filled, [1, full_size[0], full_size[1], channels])


def _convolve(x: tf.Tensor, weights: Weights) -> tf.Tensor:
    """With PReLU."""
    negated = tf.nn.bias_add(tf.nn.conv2d(x, -next(weights), 1, "VALID"), -next(weights))
    slopes = next(weights).ravel()
    if len(slopes) % 16 == 0:
        return _prelu(negated, slopes)
    # Rows that do not fill the processor's vectors are slow, so four pixels make one.
    rows = _prelu(tf.reshape(negated, [-1, 4 * len(slopes)]), np.tile(slopes, 4))
    return tf.reshape(rows, tf.shape(negated))


def _prelu(negated: tf.Tensor, slopes: np.ndarray) -> tf.Tensor:
    """PReLU of x, given -x, which lets it use ReLU: that is several times as fast as a minimum."""
    return tf.nn.relu(negated) * (1 - slopes) - negated


def _conclude(x: tf.Tensor, weights: Weights) -> tuple[tf.Tensor, tf.Tensor]:
    """The dense layers: the probability of a face, and all other outputs."""
    flat = tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [-1, x.shape[1:].num_elements()])  # By columns, as trained.
    hidden = _prelu(tf.nn.bias_add(flat @ -next(weights), -next(weights)), next(weights).ravel())
    kernel, bias = _heads(weights)
    outputs = tf.nn.bias_add(hidden @ kernel, bias)
    return tf.sigmoid(outputs[:, 0]), outputs[:, 1:]


def _heads(weights: Weights) -> list[np.ndarray]:
    """The kernel and bias of a network's last layers as one, led by the log odds of a face."""
    rest = list(weights)
    return [np.concatenate([np.diff(logits), *places], -1) for *places, logits in (rest[::2], rest[1::2])]

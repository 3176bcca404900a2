"""MTCNN's three networks as TensorFlow functions, on the weights of the mtcnn package.

Pixels are float32 RGB in 0..255. Each network gives the probability of a face, then
box offsets as shares of the input's side. The weights are constants, so an export has nothing to restore.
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


def p_net(image: tf.Tensor, origin: tf.Tensor, grid: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Scores a grid of 12x12 cells of one [H, W, 3] image, at a stride of 2. Those past its edge mean nothing.

    `origin`, in pixels, and `grid`, in cells, are given as rows, columns.
    """
    weights, tile = iter(_load("pnet")), 2 * grid + MARGIN
    size = tf.minimum(tf.shape(image)[:2] - origin, tile)
    x = _convolve(_centre(_filled(image, origin, size, tile, 0)), weights)
    x = _filled(x[0], [0, 0], size - 2, tile - 2, -1e3)  # So that pooling takes nothing from past the edge.
    x = _convolve(_convolve(tf.nn.max_pool2d(x, 2, 2, "VALID"), weights), weights)
    offsets, logits = (_linear_convolution(x, weights)[0] for _ in range(2))
    return _face_probability(logits), offsets


@tf.function(autograph=False)
def r_net(patches: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Takes [N, 24, 24, 3]."""
    weights = iter(_load("rnet"))
    x = tf.nn.max_pool2d(_convolve(_centre(patches), weights), 3, 2, "SAME")
    x = tf.nn.max_pool2d(_convolve(x, weights), 3, 2, "VALID")
    x = _prelu(_dense(_flatten(_convolve(x, weights)), weights), weights)
    offsets, logits = (_dense(x, weights) for _ in range(2))
    return _face_probability(logits), offsets


@tf.function(input_signature=[tf.TensorSpec([None, 48, 48, 3])], autograph=False)
def o_net(patches: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Also gives five landmarks, [N, 5, 2] as x, y in shares of the side."""
    weights = iter(_load("onet"))
    x = tf.nn.max_pool2d(_convolve(_centre(patches), weights), 3, 2, "SAME")
    x = tf.nn.max_pool2d(_convolve(x, weights), 3, 2, "VALID")
    x = tf.nn.max_pool2d(_convolve(x, weights), 2, 2, "SAME")
    x = _prelu(_dense(_flatten(_convolve(x, weights)), weights), weights)
    offsets, points, logits = (_dense(x, weights) for _ in range(3))
    return _face_probability(logits), offsets, tf.stack([points[:, :5], points[:, 5:]], -1)


@cache
def _load(network: str) -> list[np.ndarray]:
    # Not the package's own loader, which would unpickle a file of this name in the working folder.
    packed = Path(str(distribution("mtcnn").locate_file(f"mtcnn/assets/weights/{network}.lz4")))
    # joblib would leave its lz4 reader open on a closed file, and Python 3.13 reports that with a traceback.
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


def _linear_convolution(x: tf.Tensor, weights: Weights) -> tf.Tensor:
    return tf.nn.bias_add(tf.nn.conv2d(x, next(weights), 1, "VALID"), next(weights))


def _convolve(x: tf.Tensor, weights: Weights) -> tf.Tensor:
    return _prelu(_linear_convolution(x, weights), weights)


def _dense(x: tf.Tensor, weights: Weights) -> tf.Tensor:
    return tf.nn.bias_add(tf.matmul(x, next(weights)), next(weights))


def _prelu(x: tf.Tensor, weights: Weights) -> tf.Tensor:
    return x + tf.minimum(x, 0) * (next(weights).ravel() - 1)


def _flatten(x: tf.Tensor) -> tf.Tensor:
    """Column by column, as the weights were trained."""
    return tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [-1, x.shape[1:].num_elements()])


def _face_probability(logits: tf.Tensor) -> tf.Tensor:
    return tf.sigmoid(logits[..., 1] - logits[..., 0])

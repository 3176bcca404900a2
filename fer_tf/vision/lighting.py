"""The lighting chain of Tan and Triggs (2010): equations 1 to 7 of the two-stream paper."""

from typing import Any

import numpy as np
import tensorflow as tf

from fer_tf.vision.precision import full_precision

GAMMA, INNER_SIGMA, OUTER_SIGMA, ALPHA, LIMIT = 0.2, 1.0, 2.0, 0.1, 10.0
RADIUS = 6
# Below this, a difference of Gaussians is rounding noise, which equalisation would blow up to full contrast.
NOISE_FLOOR = 1e-5


def normalize_lighting(grey: Any) -> tf.Tensor:
    """[B, H, W] in 0..255 to float32 [B, H, W] in -10..10, each image by itself. A flat image gives zeros."""
    return equalize_contrast(difference_of_gaussians(correct_gamma(grey)))


def level_lighting(grey: tf.Tensor) -> tf.Tensor:
    """Not in the papers: float32 [B, S, S] in percent of its own blur. The light goes, and the features stay."""
    side, lifted = grey.shape[1], grey + 4  # Black is mostly noise.
    return tf.minimum(100 * lifted / _blur(lifted, side / 6, side // 2), 255)


def correct_gamma(grey: Any) -> tf.Tensor:
    """Equation 1."""
    return _power(tf.cast(grey, tf.float32) / 255, GAMMA)


def difference_of_gaussians(images: tf.Tensor) -> tf.Tensor:
    """Equations 2 to 4."""
    edges = _blur(images, INNER_SIGMA) - _blur(images, OUTER_SIGMA)
    return edges - tf.clip_by_value(edges, -NOISE_FLOOR, NOISE_FLOOR)


def equalize_contrast(images: tf.Tensor) -> tf.Tensor:
    images = tf.math.divide_no_nan(images, _power_mean(tf.abs(images)))  # Equation 5.
    images = tf.math.divide_no_nan(images, _power_mean(tf.minimum(tf.abs(images), LIMIT)))  # Equation 6.
    return LIMIT * tf.tanh(images / LIMIT)  # Equation 7.


def _power_mean(magnitudes: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(_power(magnitudes, ALPHA), [1, 2], keepdims=True) ** (1 / ALPHA)


def _power(values: tf.Tensor, exponent: float) -> tf.Tensor:
    """Several times as fast as tf.pow on a CPU."""
    return tf.exp(exponent * tf.math.log(values))


@full_precision()
def _blur(images: tf.Tensor, sigma: float, radius: int = RADIUS) -> tf.Tensor:
    """Two matrix products: on face crops, far faster than a one-channel convolution."""
    _, height, width = images.shape
    return _blur_matrix(height, sigma, radius) @ images @ _blur_matrix(width, sigma, radius).T


def _blur_matrix(length: int, sigma: float, radius: int) -> np.ndarray:
    taps = np.arange(-radius, radius + 1)
    kernel = np.exp(-(taps**2) / (2 * sigma**2))
    rows = np.arange(length)[:, None]
    matrix = np.zeros((length, length))
    np.add.at(matrix, (rows, np.clip(rows + taps, 0, length - 1)), kernel / kernel.sum())  # Edges repeat.
    return matrix.astype(np.float32)

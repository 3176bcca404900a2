"""What natural scenes do to a face, at random and stateless. Faces are float32 [N, S, S, C] in 0..255."""

import numpy as np
import tensorflow as tf
from scipy.linalg import block_diag

from fer_tf.vision.windows import Windows

SHIFT, ZOOM, DEGREES = 0.06, 0.15, 10.0
# The share of faces that each change meets.
PATCHED, COVERED, RELIT, DEGRADED = 0.25, 0.04, 0.15, 0.06
DOUBT = 0.7  # The share of a covered face's target that is spread over all classes.


def with_hardship(batch: Windows, seed: tf.Tensor) -> Windows:
    seeds = iter(tf.unstack(tf.random.split(seed, 7)))
    faces, covered = _covered(_patched(_loose(batch["face"], next(seeds)), next(seeds)), next(seeds))
    for change in (_relit, _blurred, _compressed, _dimmed):
        faces = change(faces, next(seeds))
    targets = {name: part for name, part in batch.items() if name.endswith("target")}
    doubted = {name: part + DOUBT * covered * (1 / part.shape[1] - part) for name, part in targets.items()}
    return batch | doubted | {"face": faces}


def _loose(faces: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Shifted, zoomed and tilted, with the edge repeated as the aligner repeats it."""
    size, middle = faces.shape[1], (faces.shape[1] - 1) / 2
    dx, dy, scale, stretch, tilt = tf.unstack(tf.random.stateless_uniform([5, faces.shape[0]], seed, -1, 1))
    height = 1 + ZOOM * scale
    width, cos, sin = height * (1 + ZOOM * stretch / 2), *(f(tilt * np.radians(DEGREES)) for f in (tf.cos, tf.sin))
    a, b, c, d = width * cos, -height * sin, width * sin, height * cos
    x, y = middle * (1 - a - b) + SHIFT * size * dx, middle * (1 - c - d) + SHIFT * size * dy
    moved = tf.raw_ops.ImageProjectiveTransformV3(
        images=faces,
        transforms=tf.stack([a, b, x, c, d, y, 0 * a, 0 * a], 1),
        output_shape=[size, size],
        fill_value=0.0,
        interpolation="BILINEAR",
        fill_mode="NEAREST",
    )
    return tf.ensure_shape(moved, faces.shape)


def _patched(faces: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """A patch that is small enough to leave the label as it is."""
    (x, y), (chosen, left, top, width, height, shade) = _grid(faces), _draws(faces, seed, 6)
    inside = (tf.abs(x + 0.5 - left) < _from(0.08, 0.2, width)) & (tf.abs(y + 0.5 - top) < _from(0.08, 0.2, height))
    return tf.where(inside & (chosen < PATCHED), 255 * shade, faces)


def _covered(faces: tf.Tensor, seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Anything from an oval to a box, plain or patterned, over the mouth or one side. Also gives which, as [N, 1]."""
    chosen, side, dx, dy, width, height, corners, tilt, shade, pattern, grain = _draws(faces, seed, 11)
    (x, y), aside = _grid(faces), side < 0.2
    x, y = tf.where(aside, y, x), tf.where(aside, tf.where(side < 0.1, x, -x), y)
    x, y = x - _from(-0.06, 0.06, dx), y - _from(0.28, 0.38, dy) + _from(-0.25, 0.25, tilt) * x
    width = _from(0.28, 0.55, width) * tf.where(aside, 2.0, 1.0)
    height, power = _from(0.2, 0.36, height) + tf.where(aside, 0.1, 0.0), _from(2.0, 6.0, corners)
    inside = tf.sigmoid(12 * (1 - (tf.abs(x / width) ** power + tf.abs(y / height) ** power)))
    noise = tf.random.stateless_normal([faces.shape[0], 12, 12, 1], seed + 1)
    coarse, fine = (tf.image.resize(part, faces.shape[1:3]) for part in (noise[:, :4, :4], noise))
    folds = tf.sin(_from(20.0, 70.0, grain) * y + coarse)
    texture = tf.where(grain < 0.3, folds, tf.where(grain < 0.6, fine, coarse))
    cloth = tf.clip_by_value(255 * shade + 50 * pattern**2 * texture, 0, 255)
    covered = tf.cast(chosen < COVERED, tf.float32)
    return faces + covered * inside * (cloth - faces), covered[:, 0, 0]


def _relit(faces: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Gamma, and light from one side. A third of those faces are also dark before a bright background."""
    (x, y), (chosen, gamma, dx, dy, width, height, gain) = _grid(faces), _draws(faces, seed, 7)
    lit = 255 * (tf.maximum(faces, 0) / 255) ** tf.exp(_from(-0.6, 0.6, gamma))
    lit *= tf.exp(_from(-1.0, 1.0, dx) * x + _from(-0.6, 0.6, dy) * y - 0.2)
    outside = tf.sigmoid(25 * ((x / _from(0.42, 0.7, width)) ** 2 + (y / _from(0.55, 0.9, height)) ** 2 - 1) - 3)
    backlit = lit * _from(0.1, 0.5, gain) * (1 - outside) + 255 * outside
    return tf.where(chosen < RELIT / 3, backlit, tf.where(chosen < RELIT, tf.minimum(lit, 255), faces))


def _blurred(faces: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Out of focus, moving or of low resolution: a Gaussian of its own width along each axis."""
    (chosen, *widths), axis = _draws(faces, seed, 3), tf.range(faces.shape[1], dtype=tf.float32)
    down, across = (tf.nn.softmax(-0.5 * ((axis - axis[:, None]) / _from(0.4, 1.4, each)) ** 2) for each in widths)
    return tf.where(chosen < DEGRADED, _last(tf.matmul(down @ _first(faces), across, transpose_b=True)), faces)


def _compressed(faces: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """As JPEG does: the cosine transform of each 8x8 block is rounded, more coarsely for finer detail."""
    (chosen, step), size, index = _draws(faces, seed, 2), faces.shape[1], np.arange(8)
    cosines = np.cos(np.pi * index[:, None] * (index + 0.5) / 8) * np.where(index, 0.5, 8**-0.5)[:, None]
    basis, detail = np.float32(block_diag(*[cosines] * (size // 8), np.eye(size % 8))), np.resize(index, size)
    steps = _from(2.0, 10.0, step) * np.float32(1 + (detail + detail[:, None]) / 2)
    rounded = tf.round(basis @ _first(faces) @ basis.T / steps) * steps
    return tf.where(chosen < DEGRADED, _last(basis.T @ rounded @ basis), faces)


def _dimmed(faces: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Few levels, and a sensor's noise."""
    chosen, gain, noise = _draws(faces, seed, 3)
    dim = faces * _from(0.08, 0.4, gain) + 1.2 * noise * tf.random.stateless_normal(faces.shape, seed + 1)
    return tf.round(tf.clip_by_value(tf.where(chosen < DEGRADED, dim, faces), 0, 255))


def _draws(faces: tf.Tensor, seed: tf.Tensor, count: int) -> list[tf.Tensor]:
    """That many uniform numbers for each face, each [N, 1, 1, 1]."""
    return tf.unstack(tf.random.stateless_uniform([count, faces.shape[0], 1, 1, 1], seed))


def _from(low: float, high: float, draw: tf.Tensor) -> tf.Tensor:
    return low + draw * (high - low)


def _grid(faces: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    axis = tf.linspace(-0.5, 0.5, faces.shape[1])
    return axis[None, None, :, None], axis[None, :, None, None]


def _first(faces: tf.Tensor) -> tf.Tensor:
    """With the channels first, as matrix products need them."""
    return tf.transpose(faces, [0, 3, 1, 2])


def _last(faces: tf.Tensor) -> tf.Tensor:
    return tf.transpose(faces, [0, 2, 3, 1])

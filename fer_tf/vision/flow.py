"""TV-L1 optical flow (Zach, Pock and Bischof 2007) on batches, in TensorFlow ops."""

from collections.abc import Callable
from functools import cache
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python.xla import optimization_barrier

from fer_tf.vision.batching import in_fixed_batches

TAU, LAMBDA, THETA = 0.25, 0.15, 0.3
COARSEST_SIDE = 12
# Warps from the finest level down; the last serves every coarser level.
# Coarse levels cost little, so they do the converging and the finest only sharpens.
WARPS = (1, 2, 5)
# Iterations a warp. A large image has more levels to converge on, so it needs fewer on each.
ITERATIONS, LARGE_ITERATIONS, LARGE_SIDE = 20, 9, 160
COMPILED_BATCH = 2


def tvl1_flow(first: Any, second: Any, *, compiled: bool = True) -> tf.Tensor:
    """Flow from `first` to `second`, both [B, H, W] in 0..255, as float32 [B, H, W, 2]: x, y in pixels.

    The sign is OpenCV's: first(p) = second(p + flow(p)). No pair's result depends on another's.
    Exports pass `compiled=False`, because TF Serving starts with XLA switched off.
    """
    first, second = tf.cast(first, tf.float32), tf.cast(second, tf.float32)
    if first.shape.rank != 3 or not first.shape.is_compatible_with(second.shape):
        raise ValueError(f"Expected two batches of one shape [B, H, W], got {first.shape} and {second.shape}.")
    return _compiled_solver(*first.shape[1:])(first, second) if compiled else _solve(first, second, _warp)


@cache
def _compiled_solver(height: int, width: int) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
    @tf.function(input_signature=[tf.TensorSpec([None, height, width])] * 2, autograph=False)
    def solve(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
        return in_fixed_batches(_solve_compiled, tf.stack([first, second], 1), COMPILED_BATCH)

    return solve


@tf.function(jit_compile=True, autograph=False)
def _solve_compiled(pairs: tf.Tensor) -> tf.Tensor:
    def warp_once(*arguments: tf.Tensor) -> tuple:  # Else XLA repeats it for each neighbour that a gradient reads.
        return optimization_barrier(*_warp(*arguments))

    return _solve(pairs[:, 0], pairs[:, 1], warp_once)


def _solve(first: tf.Tensor, second: tf.Tensor, warp: Callable) -> tf.Tensor:
    iterations = LARGE_ITERATIONS if min(first.shape[1:]) >= LARGE_SIDE else ITERATIONS

    def at_level(first: tf.Tensor, second: tf.Tensor, level: int) -> tuple:
        """Solve at half the size, then refine that answer at this size."""
        _, height, width = first.shape
        u = v = zero = tf.zeros_like(first)
        if min(height, width) >= 2 * COARSEST_SIDE:
            u, v = (
                2 * _double(part)[:, :height, :width] for part in at_level(_halve(first), _halve(second), level + 1)
            )

        def refine(*state: tf.Tensor) -> tuple:
            warped, inside = warp(second, *state[:2])
            return _refine(first, warped, inside, state, iterations)

        return _repeat(WARPS[min(level, len(WARPS) - 1)], refine, (u, v, *[zero] * 4))[:2]

    return tf.stack(at_level(first, second, 0), -1)


def _refine(first: tf.Tensor, warped: tf.Tensor, inside: tf.Tensor, state: tuple, iterations: int) -> tuple:
    """Linearise brightness constancy (equations 8 to 10 of the two-stream paper); alternate data and smoothness."""
    u, v = state[:2]
    middle = (first + warped) / 2
    gx = inside * (_shift(middle, 1, 2) - _shift(middle, -1, 2)) / 2
    gy = inside * (_shift(middle, 1, 1) - _shift(middle, -1, 1)) / 2
    offset = warped - first - gx * u - gy * v
    inverse_norm = 1 / (gx * gx + gy * gy + 1e-6)

    def data_step(u: tf.Tensor, v: tf.Tensor) -> tf.Tensor:
        """TV-L1's three thresholding cases are one clipped step along the gradient."""
        return tf.clip_by_value((offset + gx * u + gy * v) * inverse_norm, -LAMBDA * THETA, LAMBDA * THETA)

    def iterate(step: tf.Tensor, u: tf.Tensor, v: tf.Tensor, *duals: tf.Tensor) -> tuple:
        u, *u_duals = _smooth(u - step * gx, *duals[:2])
        v, *v_duals = _smooth(v - step * gy, *duals[2:])
        return data_step(u, v), u, v, *u_duals, *v_duals

    # With the step carried along, XLA updates u and v in place.
    return _repeat(iterations, iterate, (data_step(u, v), *state))[1:]


def _smooth(field: tf.Tensor, px: tf.Tensor, py: tf.Tensor) -> tuple:
    """One step of Chambolle's dual method for total variation."""
    before_x = tf.pad(px[:, :, :-1], [[0, 0], [0, 0], [1, 0]])
    before_y = tf.pad(py[:, :-1], [[0, 0], [1, 0], [0, 0]])
    field += THETA * (px - before_x + py - before_y)
    dx = tf.pad(field[:, :, 1:] - field[:, :, :-1], [[0, 0], [0, 0], [0, 1]]) * (TAU / THETA)
    dy = tf.pad(field[:, 1:] - field[:, :-1], [[0, 0], [0, 1], [0, 0]]) * (TAU / THETA)
    norm = 1 + tf.sqrt(dx * dx + dy * dy)
    return field, (px + dx) / norm, (py + dy) / norm


def _warp(images: tf.Tensor, u: tf.Tensor, v: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Bilinear samples of `images` at p + (u, v), and 1 where that point is in the image."""
    _, height, width = images.shape
    free_x = tf.range(width, dtype=tf.float32) + u
    free_y = tf.range(height, dtype=tf.float32)[:, None] + v
    x, y = tf.clip_by_value(free_x, 0, width - 1), tf.clip_by_value(free_y, 0, height - 1)
    left, top = tf.minimum(tf.floor(x), width - 2), tf.minimum(tf.floor(y), height - 2)
    image_start = tf.range(tf.shape(images)[0])[:, None, None] * (height * width)
    corner = image_start + tf.cast(top, tf.int32) * width + tf.cast(left, tf.int32)
    a, b, c, d = (tf.gather(tf.reshape(images, [-1]), corner + step) for step in (0, 1, width, width + 1))
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    inside = tf.maximum(1 - tf.abs(free_x - x) - tf.abs(free_y - y), 0)
    return upper + (lower - upper) * (y - top), inside


def _shift(images: tf.Tensor, step: int, axis: int) -> tf.Tensor:
    """Each pixel's next (1) or previous (-1) neighbour along an axis, repeating the edge."""
    lead = (slice(None),) * axis
    parts = (slice(1, None), slice(-1, None)) if step > 0 else (slice(0, 1), slice(0, -1))
    return tf.concat([images[(*lead, part)] for part in parts], axis)


def _halve(images: tf.Tensor) -> tf.Tensor:
    for axis in (1, 2):
        blurred = (_shift(images, -1, axis) + 2 * images + _shift(images, 1, axis)) / 4
        images = blurred[(*(slice(None),) * axis, slice(None, None, 2))]
    return images


def _double(images: tf.Tensor) -> tf.Tensor:
    for axis in (1, 2):
        shape = [-1, *images.shape[1:]]
        shape[axis] *= 2
        images = tf.reshape(tf.stack([images, (images + _shift(images, 1, axis)) / 2], axis + 1), shape)
    return images


def _repeat(times: int, body: Any, state: tuple) -> tuple:
    return tf.while_loop(lambda *_: True, body, state, maximum_iterations=times, parallel_iterations=1)

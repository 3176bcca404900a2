"""Similarity alignment on MTCNN's five points.

A pose is float32 (a, b, x, y). It takes the point (u, v) of the crop, measured from the crop's centre
in shares of its side, to (a u - b v + x, b u + a v + y) in the image.
"""

import numpy as np
import tensorflow as tf

from fer_tf.config import Preprocess
from fer_tf.vision.boxes import extent, snapped
from fer_tf.vision.precision import full_precision

# Where MTCNN finds the points in FER2013's training images, so that those need no second framing.
TEMPLATE = np.array([[0.315, 0.39], [0.685, 0.39], [0.5, 0.595], [0.35, 0.785], [0.65, 0.785]]) - 0.5
LUMA = (0.299, 0.587, 0.114)
SMOOTHING_SECONDS = 0.5
REAL_MOVE = 0.1  # A change of pose by this share of the face is movement, not the detector's jitter.


def fit_poses(landmarks: tf.Tensor) -> tf.Tensor:
    """[N, 5, 2] landmarks to [N, 4] poses, by least squares."""
    solver = np.linalg.pinv(similarity_basis(TEMPLATE)).astype(np.float32)
    return tf.reshape(landmarks, [-1, 10]) @ solver.T


def similarity_basis(points: np.ndarray) -> np.ndarray:
    """The [2N, 4] matrix that takes a pose to the x, y of each of N points."""
    u, v = points.T
    one, zero = np.ones_like(u), np.zeros_like(u)
    return np.stack([np.stack([u, -v, one, zero], -1), np.stack([v, u, zero, one], -1)], 1).reshape(-1, 4)


def smooth_poses(previous: tf.Tensor, measured: tf.Tensor, elapsed_s: tf.Tensor) -> tf.Tensor:
    """Follow small changes slowly and large ones at once: a jittering crop would show up as flow."""
    change = measured - previous
    moved = tf.norm(change * [0.4, 0.4, 1, 1], axis=-1) / tf.norm(measured[:, :2], axis=-1)
    lag = tf.exp(-elapsed_s / SMOOTHING_SECONDS - (moved / REAL_MOVE) ** 2)
    return measured - lag[:, None] * change


def crop_faces(image: tf.Tensor, poses: tf.Tensor, settings: Preprocess) -> tf.Tensor:
    """Aligned faces of a uint8 RGB image, as uint8 [N, size, size, 1 or 3]."""
    spec = tf.TensorSpec(face_shape(settings), tf.uint8)
    return tf.map_fn(lambda pose: _crop(image, pose, settings), snapped(poses, 16), fn_output_signature=spec)


def resize_face(image: tf.Tensor, settings: Preprocess) -> tf.Tensor:
    """An image that is already a face, as uint8 [size, size, 1 or 3]. Its central square is used."""
    side = tf.reduce_min(tf.shape(image)[:2])
    top, left = tf.unstack((tf.shape(image)[:2] - side) // 2)
    square = _channels(image[top : top + side, left : left + side], settings)
    return to_uint8(tf.image.resize(square, [settings.size] * 2, antialias=True))


def face_shape(settings: Preprocess) -> tuple[int, int, int]:
    return settings.size, settings.size, 3 if settings.colour else 1


@full_precision()
def to_grey(images: tf.Tensor) -> tf.Tensor:
    """[..., 1 or 3] to float32 [..., 1]."""
    images = tf.cast(images, tf.float32)
    return images if images.shape[-1] == 1 else tf.tensordot(images, tf.constant(LUMA), 1)[..., None]


def to_uint8(images: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.clip_by_value(images + 0.5, 0, 255), tf.uint8)


def _channels(image: tf.Tensor, settings: Preprocess) -> tf.Tensor:
    return tf.cast(image, tf.float32) if settings.colour else to_grey(image)


def _crop(image: tf.Tensor, pose: tf.Tensor, settings: Preprocess) -> tf.Tensor:
    """Shrink the face's surroundings to the crop's scale first, because warping alone would alias."""
    a, b, centre = pose[0], pose[1], pose[2:]
    reach = 0.52 * (tf.abs(a) + tf.abs(b)) + 2
    start = tf.clip_by_value(tf.floor(centre - reach), 0, extent(image) - 1)
    stop = tf.clip_by_value(tf.math.ceil(centre + reach), start + 1, extent(image))
    left, top, right, bottom = tf.unstack(tf.cast(tf.concat([start, stop], 0), tf.int32))
    shrunk_size = tf.math.ceil((stop - start) * tf.minimum(settings.size / tf.norm(pose[:2]), 1))
    region = tf.image.resize(image[top:bottom, left:right], tf.cast(shrunk_size[::-1], tf.int32), antialias=True)

    scale = shrunk_size / (stop - start)
    linear = scale[:, None] * tf.stack([[a, -b], [b, a]]) / settings.size
    offset = scale * (centre - start) - 0.5 - tf.reduce_sum(linear, 1) * (settings.size - 1) / 2
    transform = tf.pad(tf.reshape(tf.concat([linear, offset[:, None]], 1), [1, 6]), [[0, 0], [0, 2]])
    face = tf.raw_ops.ImageProjectiveTransformV3(
        images=_channels(region, settings)[None],
        transforms=transform,
        output_shape=[settings.size] * 2,
        fill_value=0.0,
        interpolation="BILINEAR",
        fill_mode="NEAREST",
    )
    return tf.ensure_shape(to_uint8(face[0]), face_shape(settings))

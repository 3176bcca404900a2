"""Geometry of boxes held as float32 [N, 4] corners: left, top, right, bottom."""

import tensorflow as tf


def sizes(boxes: tf.Tensor) -> tf.Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: tf.Tensor) -> tf.Tensor:
    return tf.reduce_prod(tf.maximum(sizes(boxes), 0), -1)


def squared(boxes: tf.Tensor) -> tf.Tensor:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    half = tf.reduce_max(sizes(boxes), -1, keepdims=True) / 2
    return tf.concat([centres - half, centres + half], -1)


def shifted(boxes: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
    return boxes + offsets * tf.tile(sizes(boxes), [1, 2])


def overlaps(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """[N, M]: the intersection as a share of the smaller box, so that a box inside another gives 1."""
    a, b = first[:, None], second[None]
    common = tf.concat([tf.maximum(a[..., :2], b[..., :2]), tf.minimum(a[..., 2:], b[..., 2:])], -1)
    return tf.math.divide_no_nan(areas(common), tf.minimum(areas(a), areas(b)))


def snapped(coordinates: tf.Tensor, steps_a_pixel: int) -> tf.Tensor:
    """On a grid, so that the last bits, which differ between processors and TensorFlow builds, go no further."""
    return tf.round(coordinates * steps_a_pixel) / steps_a_pixel


def extent(image: tf.Tensor) -> tf.Tensor:
    """Width and height of an [H, W, C] image, as float32."""
    return tf.cast(tf.gather(tf.shape(image), [1, 0]), tf.float32)


def visible_xywh(boxes: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
    """The part of each box that is in the image, as x, y, width, height."""
    boxes = tf.minimum(tf.maximum(boxes, 0), tf.tile(extent(image), [2]))
    return tf.concat([boxes[:, :2], sizes(boxes)], -1)


def spanned(points: tf.Tensor) -> tf.Tensor:
    """The boxes around [N, P, 2] points."""
    return tf.concat([tf.reduce_min(points, 1), tf.reduce_max(points, 1)], -1)


def sampled(image: tf.Tensor, boxes: tf.Tensor, side: int, outside: float = 0.0) -> tf.Tensor:
    """What each box holds, as float32 [N, side, side, C]. It reads only the pixels that it needs."""
    shares = tf.gather(boxes / tf.tile(extent(image), [2]), [1, 0, 3, 2], axis=1)
    first_image = tf.zeros(tf.shape(boxes)[:1], tf.int32)
    return tf.image.crop_and_resize(image[None], shares, first_image, [side, side], extrapolation_value=outside)

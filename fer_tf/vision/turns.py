"""Quarter turns. A face's turn, 0 to 3, counts those by which it lies anticlockwise in the picture."""

import numpy as np
import tensorflow as tf

# For each turn, what takes a row x, y about the centre from the upright face to the picture.
_ROTATIONS = np.stack([np.linalg.matrix_power([[0, -1], [1, 0]], turn) for turn in range(4)]).astype(np.float32)


def turns_of(poses: tf.Tensor) -> tf.Tensor:
    """[N, 4] poses to the nearest turn of each face."""
    return tf.argmax(poses[:, :2] @ _ROTATIONS[:, 0].T, 1, tf.int32)


def upright_image(image: tf.Tensor, turn: tf.Tensor) -> tf.Tensor:
    """[H, W, 3], turned so that faces of that turn stand upright."""

    def turned() -> tf.Tensor:
        mirrored = tf.reverse(image, tf.range(turn // 3, tf.minimum(turn, 2)))
        return tf.transpose(mirrored, tf.gather([[0, 1, 2], [1, 0, 2]], turn % 2))

    return tf.ensure_shape(tf.cond(turn > 0, turned, lambda: image), [None, None, 3])


def upright_patches(patches: tf.Tensor, turns: tf.Tensor) -> tf.Tensor:
    """The same for [N, S, S, 3], each by its own turn."""
    side = patches.shape[1]
    pixels = np.arange(side * side, dtype=np.int32).reshape(side, side)
    orders = np.stack([np.rot90(pixels, -turn) for turn in range(4)])

    def turned() -> tf.Tensor:
        return tf.gather(tf.reshape(patches, [-1, side * side, 3]), tf.gather(orders, turns), batch_dims=1)

    return tf.cond(tf.reduce_any(turns > 0), turned, lambda: patches)


def in_picture(points: tf.Tensor, boxes: tf.Tensor, turns: tf.Tensor) -> tf.Tensor:
    """Where [N, P, 2] points lie, given as shares of what each box holds once that is upright."""
    start, stop = tf.split(boxes[:, None], 2, -1)
    return start + ((points - 0.5) @ tf.gather(_ROTATIONS, turns) + 0.5) * (stop - start)

"""Which way a head faces, from its five landmarks."""

import numpy as np
import tensorflow as tf

from fer_tf.vision.alignment import fit_poses

# How far the tip of a usual nose stands out from the eyes and the mouth's corners, as a share of the eyes' distance.
NOSE_DEPTH = 0.5


def head_angles(landmarks: tf.Tensor) -> tf.Tensor:
    """[N, 5, 2] landmarks to [N, 2] degrees.

    Yaw, -90 to 90, is positive when the nose points to the right of the aligned face, which is the person's left.
    Roll, -180 to 180, is positive when the head leans clockwise in the picture.
    """
    # The nose beside the middle of eyes and mouth, and from one eye to the other.
    spans = np.array([[-0.25, -0.25, 1, -0.25, -0.25], [-NOSE_DEPTH, NOSE_DEPTH, 0, 0, 0]], np.float32) @ landmarks
    across = fit_poses(landmarks)[:, :2]
    nose, eyes = tf.unstack(tf.reduce_sum(spans * across[:, None], 2), axis=1)
    return tf.stack([tf.atan2(nose, tf.abs(eyes)), tf.atan2(across[:, 1], across[:, 0])], 1) * (180 / np.pi)

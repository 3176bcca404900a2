"""MTCNN's second and third stage: what R-Net and O-Net make of given boxes, turned upright and brightened."""

from typing import Any, NamedTuple

import tensorflow as tf

from fer_tf.vision.batching import in_fixed_batches
from fer_tf.vision.boxes import sampled, sizes, spanned, squared
from fer_tf.vision.mtcnn_networks import o_net, r_net
from fer_tf.vision.proposals import MAX_GAIN
from fer_tf.vision.subgraph import IMAGE, SCALAR, subgraph
from fer_tf.vision.turns import in_picture, upright_patches

R_BATCH = 16  # A photo gives R-Net any number of boxes up to thousands.
O_BATCH = 16  # At most, which bounds the memory for a crowd. O-Net mostly gets a few, and padding would cost more.
GREY = 127.5  # What lies outside the picture.
DARK = 64.0  # A patch whose middle is below this in every colour is brightened. Dark skin in good light is above it.
SMALL = 26.0  # A box of up to this many pixels is not: in a small dark patch, noise passes for a face.

BOXES, TURNS = tf.TensorSpec([None, 4]), tf.TensorSpec([None], tf.int32)


class Detections(NamedTuple):
    boxes: Any  # [N, 4]
    scores: Any  # [N]
    landmarks: Any  # [N, 5, 2] as x, y: the eyes, the nose, the mouth's corners; an upright face's left one first.

    def take(self, indices: tf.Tensor) -> Detections:
        return Detections(*(tf.gather(part, indices) for part in self))

    def join(self, other: Detections) -> Detections:
        return Detections(*(tf.concat(parts, 0) for parts in zip(self, other, strict=True)))


@subgraph(IMAGE, BOXES, TURNS, SCALAR)
def screen(image: tf.Tensor, boxes: tf.Tensor, turns: tf.Tensor, light: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """R-Net's verdict on each box: a better box and a score."""
    boxes = squared(boxes)
    scores, corners = in_fixed_batches(r_net, _patches(image, boxes, turns, light, 24), R_BATCH, (tf.float32,) * 2)
    return spanned(in_picture(corners, boxes, turns)), scores


@subgraph(IMAGE, BOXES, TURNS, SCALAR)
def inspect(image: tf.Tensor, boxes: tf.Tensor, turns: tf.Tensor, light: tf.Tensor) -> Detections:
    """O-Net's verdict on each box: a better box, a score and landmarks."""
    boxes = squared(boxes)

    def add_batch(scores: tf.Tensor, points: tf.Tensor) -> tuple:
        batch = slice(tf.size(scores), tf.size(scores) + O_BATCH)
        more_scores, more_points = o_net(_patches(image, boxes[batch], turns[batch], light, 48))
        return tf.concat([scores, more_scores], 0), tf.concat([points, more_points], 0)

    scores, points = tf.while_loop(
        lambda scores, _: tf.size(scores) < tf.size(turns),
        add_batch,
        (tf.zeros([0]), tf.zeros([0, 7, 2])),
        (tf.TensorShape([None]), tf.TensorShape([None, 7, 2])),
    )
    corners, landmarks = tf.split(in_picture(points, boxes, turns), [2, 5], 1)
    return Detections(spanned(corners), scores, landmarks)


def _patches(image: tf.Tensor, boxes: tf.Tensor, turns: tf.Tensor, light: tf.Tensor, side: int) -> tf.Tensor:
    """Dark ones are brightened, and any other as far as it takes to reach the level `light`."""
    patches = sampled(image, boxes, side, outside=-GREY)  # Negative, so that no gain changes it.
    middle = tf.nn.relu(patches[:, side // 4 : -side // 4, side // 4 : -side // 4])
    level = tf.maximum(tf.reduce_max(tf.reduce_mean(middle, [1, 2], keepdims=True), 3, keepdims=True), 1)
    # The power lifts a dim face to a usual level, not just to DARK, and with no step that would shake a track.
    most = tf.minimum((sizes(boxes)[:, :1, None, None] - SMALL) / 1.5, MAX_GAIN)
    gain = tf.maximum(tf.minimum(tf.maximum((DARK / level) ** 1.5, light / level), most), 1)
    return upright_patches(tf.abs(tf.clip_by_value(patches * gain, -GREY, 255)), turns)

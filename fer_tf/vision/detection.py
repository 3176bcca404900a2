"""The MTCNN cascade (Zhang et al. 2016): propose over a pyramid, refine, then place five landmarks."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.vision.batching import in_fixed_batches
from fer_tf.vision.boxes import areas, extent, overlaps, shifted, sizes, squared, visible_xywh
from fer_tf.vision.mtcnn_networks import o_net, r_net
from fer_tf.vision.proposals import MAX_PROPOSALS, propose
from fer_tf.vision.threads import unsplit

IMAGE = tf.TensorSpec([None, None, 3], tf.uint8)
MIN_FACE = 20.0
# The last is 0.8 in the mtcnn package, which lets a dog through.
R_THRESHOLD, O_THRESHOLD = 0.7, 0.9
R_BATCH = 32  # A photo gives R-Net any number of boxes up to thousands. O-Net gets few, so it meets few shapes.


class Detections(NamedTuple):
    boxes: Any  # [N, 4]
    scores: Any  # [N]
    landmarks: Any  # [N, 5, 2] as x, y: the eyes, the nose, the mouth's corners; the image's left first.

    def take(self, indices: tf.Tensor) -> "Detections":
        return Detections(*(tf.gather(part, indices) for part in self))


def detect_faces(rgb: Any, min_face: float = MIN_FACE) -> Detections:
    """Faces in a uint8 [H, W, 3] RGB image, largest first, as NumPy arrays. Boxes are x, y, width, height."""
    return unsplit(_visible_faces.get_concrete_function())(checked_image(rgb), float(min_face))


def checked_image(rgb: Any) -> np.ndarray:
    rgb = np.asarray(rgb)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise ValueError(f"Expected a uint8 image of shape [H, W, 3], got {rgb.dtype} {list(rgb.shape)}.")
    return rgb


@tf.function(input_signature=[IMAGE, tf.TensorSpec([])], autograph=False)
def _visible_faces(image: tf.Tensor, min_face: tf.Tensor) -> Detections:
    found = cascade(image, min_face)
    return found._replace(boxes=visible_xywh(found.boxes, image))


@tf.function(input_signature=[IMAGE, tf.TensorSpec([])], autograph=False)
def cascade(image: tf.Tensor, min_face: tf.Tensor) -> Detections:
    """As `detect_faces`, in tensors, with boxes as corners that may lie outside the image."""
    boxes = squared(propose(image, min_face))
    scores, offsets = in_fixed_batches(r_net, _patches(image, boxes, 24), R_BATCH)
    boxes = shifted(boxes, offsets)
    kept = tf.image.non_max_suppression(boxes, scores, MAX_PROPOSALS, 0.7, R_THRESHOLD)
    found = inspect(image, tf.gather(boxes, kept))
    found = found.take(
        tf.image.non_max_suppression_overlaps(
            overlaps(found.boxes, found.boxes), found.scores, MAX_PROPOSALS, 0.7, O_THRESHOLD
        )
    )
    return found.take(tf.argsort(-areas(found.boxes), stable=True))


def inspect(image: tf.Tensor, boxes: tf.Tensor) -> Detections:
    """O-Net's verdict on each box: a better box, a score and landmarks."""
    boxes = squared(boxes)
    count = tf.shape(boxes)[0]
    # Never an empty batch: oneDNN's convolution gives one the wrong shape.
    patches = _patches(image, tf.pad(boxes, [[0, tf.maximum(1 - count, 0)], [0, 0]]), 48)
    scores, offsets, points = (output[:count] for output in o_net(patches))
    return Detections(shifted(boxes, offsets), scores, boxes[:, None, :2] + points * sizes(boxes)[:, None])


def _patches(image: tf.Tensor, boxes: tf.Tensor, side: int) -> tf.Tensor:
    shares = tf.gather(boxes / tf.tile(extent(image), [2]), [1, 0, 3, 2], axis=1)
    first_image = tf.zeros(tf.shape(boxes)[:1], tf.int32)
    return tf.image.crop_and_resize(image[None], shares, first_image, [side, side], extrapolation_value=127.5)

"""The MTCNN cascade (Zhang et al. 2016): propose over a pyramid, refine, then place five landmarks.

MTCNN knows upright faces that fit the picture. So what it finds is also tried at the other quarter turns, and
where it is sure of nothing, so are its best proposals, those of the shadows, and the picture as a whole.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from fer_tf.vision.alignment import fit_poses
from fer_tf.vision.boxes import areas, extent, overlaps, spanned, visible_xywh
from fer_tf.vision.forks import refuse_forked_tensorflow
from fer_tf.vision.inspection import Detections, inspect, screen
from fer_tf.vision.proposals import MAX_PROPOSALS, propose
from fer_tf.vision.session import in_own_session
from fer_tf.vision.subgraph import IMAGE, SCALAR, subgraph
from fer_tf.vision.turns import in_picture, turns_of, upright_image

MIN_FACE = 20.0
# The last is 0.8 in the mtcnn package, which lets a dog through.
R_THRESHOLD, O_THRESHOLD = 0.7, 0.9

# The second look.
SURE = 0.99
RETRIED, RETRIED_SHADED = 10, 3  # Proposals of the first look, and of a coarse one at the shadows.
SHADE_GAIN, SHADED_MIN_FACE = 6.0, 1 / 6  # The latter is a share of the shorter side.
CLOSE_UPS = (0.8, 1.1, 1.45)  # Sides of squares about the picture's centre, as shares of its longer side.
LIGHT = 140.0  # The level that patches are brightened to.
RIVAL_THRESHOLD = 0.2
MAX_RIVALS = 8  # Beyond one for each face of the first look.
# In log odds, summed over R-Net and O-Net: what a face needs, what it needs if it lies at an unexpected turn,
# and by how much it must beat one of the first look.
EVIDENCE, TURNED_EVIDENCE, MARGIN = 3.0, 6.5, 1.0


def detect_faces(rgb: Any, min_face: float = MIN_FACE) -> Detections:
    """Faces in a uint8 [H, W, 3] RGB image, largest first, as NumPy arrays. Boxes are x, y, width, height."""
    refuse_forked_tensorflow()
    return _detector()(checked_image(rgb), float(min_face))


def checked_image(rgb: Any) -> np.ndarray:
    rgb = np.asarray(rgb)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise ValueError(f"Expected a uint8 image of shape [H, W, 3], got {rgb.dtype} {list(rgb.shape)}.")
    return rgb


@cache
def _detector() -> Callable[..., Detections]:
    return in_own_session(_visible_faces.get_concrete_function, Detections(0, 0, 0), "detect_faces")


@tf.function(input_signature=[IMAGE, SCALAR], autograph=False)
def _visible_faces(image: tf.Tensor, min_face: tf.Tensor) -> Detections:
    found = cascade(image, min_face, 0)
    return found._replace(boxes=visible_xywh(found.boxes, image))


@subgraph(IMAGE, SCALAR, tf.TensorSpec([], tf.int32))
def cascade(image: tf.Tensor, min_face: tf.Tensor, likely_turn: tf.Tensor) -> Detections:
    """As `detect_faces`, in tensors, with boxes as corners that may lie outside the image."""

    def look(looks: tf.Tensor, turn: tf.Tensor, _: Detections) -> tuple:
        found = _look(image, min_face, turn)
        turns = turns_of(fit_poses(found.landmarks))
        # If no face lies as expected, the picture itself is turned, and may hold more that show only that way up.
        settled = tf.reduce_any(tf.equal(turns, turn)) | tf.equal(tf.size(turns), 0)
        return tf.where(settled, 0, looks - 1), tf.concat([turns, [turn]], 0)[0], found

    *_, found = tf.while_loop(
        lambda looks, *_: looks > 0,
        look,
        (2, likely_turn, Detections(tf.zeros([0, 4]), tf.zeros([0]), tf.zeros([0, 5, 2]))),
        (SCALAR.shape, SCALAR.shape, Detections(*map(tf.TensorShape, ([None, 4], [None], [None, 5, 2])))),
    )
    return found.take(tf.math.top_k(areas(found.boxes), tf.size(found.scores)).indices)


def _look(image: tf.Tensor, min_face: tf.Tensor, turn: tf.Tensor) -> Detections:
    """Faces, the likeliest first, in a picture that is taken to lie at that turn."""
    upright, size = upright_image(image, turn), extent(image)

    def placed(boxes: tf.Tensor) -> tf.Tensor:
        shares = tf.reshape(boxes, [-1, 2, 2]) / extent(upright)
        return spanned(in_picture(shares, tf.pad(size[None], [[0, 0], [2, 0]]), turn[None]))

    def other_places() -> tf.Tensor:
        shaded = propose(upright, tf.maximum(min_face, tf.reduce_min(size) * SHADED_MIN_FACE), SHADE_GAIN)
        close_ups = tf.tile(size / 2, [2]) + tf.reduce_max(size) * np.outer(CLOSE_UPS, [-0.5, -0.5, 0.5, 0.5])
        return tf.concat([close_ups, proposals[:RETRIED], placed(shaded[:RETRIED_SHADED])], 0)

    proposals = placed(propose(upright, min_face))
    found, _ = _refine(image, proposals, tf.fill(tf.shape(proposals)[:1], turn), 0.0, R_THRESHOLD, MAX_PROPOSALS)
    found = _apart(found, overlaps(found.boxes, found.boxes), found.scores, O_THRESHOLD)
    retried = tf.cond(tf.reduce_any(found.scores > SURE), lambda: proposals[:0], other_places)
    return _second_look(image, found, retried, turn)


def _second_look(image: tf.Tensor, found: Detections, retried: tf.Tensor, turn: tf.Tensor) -> Detections:
    """Try what was found at the three other turns, and more boxes at all four."""
    boxes = tf.concat([tf.tile(found.boxes, [3, 1]), tf.tile(retried, [4, 1])], 0)
    count = tf.size(found.scores)
    steps = tf.concat([1 + tf.range(3 * count) // count, tf.range(4 * tf.shape(retried)[0]) // tf.shape(retried)[0]], 0)
    thresholds = tf.where(steps > 0, R_THRESHOLD, RIVAL_THRESHOLD)
    rivals, turns = _refine(image, boxes, (turn + steps) % 4, LIGHT, thresholds, count + MAX_RIVALS)
    # Landmarks that lean over to another turn were placed from the wrong side.
    plausible = (rivals.scores > RIVAL_THRESHOLD) & tf.equal(turns_of(fit_poses(rivals.landmarks)), turns)
    alike = areas(rivals.boxes)[:, None] < 3 * areas(found.boxes)
    known = tf.equal(turns, turn) & tf.reduce_any(alike & (overlaps(rivals.boxes, found.boxes) > 0.4), 1)
    rivals = rivals.take(tf.where(plausible & ~known)[:, 0])
    return tf.cond(tf.size(rivals.scores) > 0, lambda: _settle(image, turn, found, rivals), lambda: found)


def _refine(
    image: tf.Tensor, boxes: tf.Tensor, turns: tf.Tensor, light: tf.Tensor, threshold: tf.Tensor, most: tf.Tensor
) -> tuple:
    """O-Net's verdict on the boxes that R-Net likes best, and their turns."""
    boxes, scores = screen(image, boxes, turns, light)
    aside = 4 * tf.reduce_max(extent(image)) * tf.cast(turns, tf.float32)  # So that turns do not suppress each other.
    kept = tf.image.non_max_suppression(boxes + aside[:, None], tf.where(scores > threshold, scores, 0), most, 0.7, 0.0)
    turns = tf.gather(turns, kept)
    return inspect(image, tf.gather(boxes, kept), turns, light), turns


def _settle(image: tf.Tensor, turn: tf.Tensor, found: Detections, rivals: Detections) -> Detections:
    """Judge each again in its final box, where a true face gains and a chance likeness fades."""
    both = found.join(rivals)
    turns = turns_of(fit_poses(both.landmarks))
    scores = tf.stack([screen(image, both.boxes, turns, LIGHT)[1], inspect(image, both.boxes, turns, LIGHT).scores])
    scores = tf.clip_by_value(scores, 1e-4, 1 - 1e-4)
    first, second = tf.split(tf.reduce_sum(tf.math.log(scores / (1 - scores)), 0), [tf.size(found.scores), -1])
    contested = tf.reduce_any(overlaps(rivals.boxes, found.boxes) > 0.4, 1)
    expected = tf.equal(turns[tf.size(first) :], turn)
    second = tf.where(expected | contested | (second > TURNED_EVIDENCE), second, 0)
    # A box at the wrong turn fits its face loosely.
    overlap = overlaps(both.boxes, both.boxes) + 0.4 * tf.cast(tf.not_equal(turns[:, None], turns), tf.float32)
    return _apart(both, overlap, tf.concat([tf.maximum(first, EVIDENCE) + MARGIN, second], 0), EVIDENCE)


def _apart(found: Detections, overlap: tf.Tensor, merits: tf.Tensor, threshold: float) -> Detections:
    """Those over the threshold, best first, and each face once."""
    return found.take(tf.image.non_max_suppression_overlaps(overlap, merits, MAX_PROPOSALS, 0.7, threshold))

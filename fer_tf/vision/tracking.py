"""Follow faces from frame to frame with O-Net alone, and run the whole cascade only now and then."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.vision.alignment import fit_poses, smooth_poses
from fer_tf.vision.boxes import extent, overlaps, snapped
from fer_tf.vision.detection import MIN_FACE, cascade, inspect

MAX_FACES = 256  # In one frame. One more is tracked, so that callers can tell and refuse.
SEARCH_EVERY_S = 1.0
PATIENCE_S = 1.0  # How long a hidden face keeps its track.
FOLLOW_THRESHOLD = 0.7
# The search at the start of a shot finds faces from 20 px; later ones, from this share of the shorter side.
ROUTINE_MIN_FACE = 1 / 16
THUMBNAIL = 16


class Tracks(NamedTuple):
    ids: tf.Tensor  # [K] int32, counted from 0 in order of appearance, larger faces first.
    boxes: tf.Tensor  # [K, 4] corners
    poses: tf.Tensor  # [K, 4], smoothed
    seen_at: tf.Tensor  # [K] seconds

    def take(self, indices: tf.Tensor) -> "Tracks":
        return Tracks(*(tf.gather(part, indices) for part in self))

    def where(self, mask: tf.Tensor) -> "Tracks":
        return self.take(tf.where(mask)[:, 0])

    def join(self, other: "Tracks") -> "Tracks":
        return Tracks(*(tf.concat(parts, 0) for parts in zip(self, other, strict=True)))


class TrackerState(NamedTuple):
    tracks: Tracks
    next_id: tf.Tensor
    time_s: tf.Tensor
    searched_at: tf.Tensor
    thumbnail: tf.Tensor


_SCALAR = tf.TensorSpec([])
STATE_SPEC = TrackerState(
    Tracks(tf.TensorSpec([None], tf.int32), *map(tf.TensorSpec, ([None, 4], [None, 4], [None]))),
    tf.TensorSpec([], tf.int32),
    _SCALAR,
    _SCALAR,
    tf.TensorSpec([THUMBNAIL, THUMBNAIL, 3]),
)


def initial_state() -> TrackerState:
    empty = tf.nest.map_structure(lambda spec: np.zeros([n or 0 for n in spec.shape], spec.dtype.name), STATE_SPEC)
    return empty._replace(thumbnail=empty.thumbnail - 255)  # Like no picture, so a shot starts.


def advance(state: TrackerState, image: tf.Tensor, time_s: tf.Tensor) -> tuple[TrackerState, Tracks]:
    """Take in the next uint8 RGB frame. Gives the new state and the faces seen in this frame."""
    thumbnail = _thumbnail(image)
    cut = _is_cut(state.thumbnail, thumbnail, time_s - state.time_s)
    known = state.tracks.where(~cut & (state.time_s - state.tracks.seen_at <= PATIENCE_S))
    followed, scores = _look(image, known.boxes, known.ids, time_s)
    followed = followed.where(scores > FOLLOW_THRESHOLD)

    missing = tf.size(followed.ids) < tf.maximum(tf.size(known.ids), 1)
    search = missing | (time_s - state.searched_at >= SEARCH_EVERY_S)
    min_face = tf.where(cut, MIN_FACE, tf.maximum(MIN_FACE, tf.reduce_min(extent(image)) * ROUTINE_MIN_FACE))
    seen = tf.cond(search, lambda: followed.join(_search(image, min_face, time_s)), lambda: followed)
    seen, next_id = _name_newcomers(_one_track_a_face(seen), known, state.next_id)
    seen = _smoothed(seen, known)

    tracks = seen.join(known.where(~_is_in(known.ids, seen.ids)))
    searched_at = tf.where(search, time_s, state.searched_at)
    return TrackerState(tracks.take(tf.argsort(tracks.ids)), next_id, time_s, searched_at, thumbnail), seen


def _look(image: tf.Tensor, boxes: tf.Tensor, ids: tf.Tensor, time_s: tf.Tensor) -> tuple[Tracks, tf.Tensor]:
    found = inspect(image, snapped(boxes, 1))  # Each box feeds the next, so any difference would grow.
    return Tracks(ids, found.boxes, fit_poses(found.landmarks), tf.fill(tf.shape(ids), time_s)), found.scores


def _search(image: tf.Tensor, min_face: tf.Tensor, time_s: tf.Tensor) -> Tracks:
    """Every face, with the id -1. A second look places its landmarks as following it will."""
    boxes = cascade(image, min_face).boxes[: MAX_FACES + 1]
    return _look(image, boxes, tf.fill(tf.shape(boxes)[:1], -1), time_s)[0]


def _one_track_a_face(seen: Tracks) -> Tracks:
    earliest_first = -tf.cast(tf.range(tf.size(seen.ids)), tf.float32)
    overlap = overlaps(seen.boxes, seen.boxes)
    return seen.take(tf.image.non_max_suppression_overlaps(overlap, earliest_first, MAX_FACES + 1, 0.6))


def _name_newcomers(seen: Tracks, known: Tracks, next_id: tf.Tensor) -> tuple[Tracks, tf.Tensor]:
    """A found face takes over the lost track that it overlaps most, or else starts a new one."""
    lost = known.where(~_is_in(known.ids, seen.ids))
    overlap = overlaps(seen.boxes, lost.boxes) * tf.cast(seen.ids < 0, tf.float32)[:, None]
    best = (overlap >= tf.reduce_max(overlap, 0)) & (overlap >= tf.reduce_max(overlap, 1, keepdims=True))
    best &= tf.equal(tf.cumsum(tf.cast(best, tf.int32), 0), 1)  # Of equal claims, the first.
    ids = tf.maximum(seen.ids, tf.reduce_max(tf.where(best & (overlap > 0.1), lost.ids, -1), 1))
    new = tf.cast(ids < 0, tf.int32)
    ids = tf.where(ids < 0, next_id + tf.cumsum(new, exclusive=True), ids)
    return seen._replace(ids=ids), next_id + tf.reduce_sum(new)


def _smoothed(seen: Tracks, known: Tracks) -> Tracks:
    # A new face finds itself here, which leaves its pose as measured.
    history = known.join(seen)
    same = tf.equal(seen.ids[:, None], history.ids)
    before = history.take(tf.reduce_min(tf.where(same, tf.range(tf.size(history.ids)), tf.int32.max), 1))
    return seen._replace(poses=smooth_poses(before.poses, seen.poses, seen.seen_at - before.seen_at))


def _is_in(ids: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    return tf.reduce_any(tf.equal(ids[:, None], others), 1)


def _thumbnail(image: tf.Tensor) -> tf.Tensor:
    samples = tf.image.crop_and_resize(image[None], [[0.01, 0.01, 0.99, 0.99]], [0], [4 * THUMBNAIL] * 2)
    return tf.nn.avg_pool2d(samples, 4, 4, "VALID")[0]


def _is_cut(before: tf.Tensor, after: tf.Tensor, elapsed_s: tf.Tensor) -> tf.Tensor:
    """More change, in grey levels, than movement brings about in that time."""
    return tf.reduce_mean(tf.abs(after - before)) > tf.minimum(20 + 100 * elapsed_s, 60)

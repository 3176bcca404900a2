"""Follow faces from frame to frame with O-Net alone, and with nothing while they are still.

A track goes on only while its face looks like itself, whatever the rest of the picture does.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.vision.alignment import fit_poses, smooth_poses
from fer_tf.vision.appearance import APPEARANCE_SHAPE, appearance_distances, describe_appearance
from fer_tf.vision.boxes import extent, overlaps, sampled, snapped
from fer_tf.vision.detection import MIN_FACE, cascade
from fer_tf.vision.head import head_angles
from fer_tf.vision.inspection import BOXES, TURNS, inspect
from fer_tf.vision.schedule import SCHEDULE_SPEC, Schedule, has_changed, is_cut, plan, thumbnail_of
from fer_tf.vision.subgraph import IMAGE, SCALAR, subgraph
from fer_tf.vision.turns import turns_of

MAX_FACES = 256  # In one frame. One more is tracked, so that callers can tell and refuse.
PATIENCE_S = 1.0  # How long a hidden face keeps its track.
FOLLOW_THRESHOLD = 0.7
# The search at the start of a shot finds faces from 20 px; later ones, from this share of the shorter side.
ROUTINE_MIN_FACE = 1 / 16
# A face is still while a glimpse of it changes by less than this share of its brightness. Even so it is measured.
GLIMPSE, STILL, MEASURE_EVERY_S = 16, 0.07, 0.155
# How far one person's appearance may move: at once, in each further second, and at most.
DRIFT, DRIFT_A_SECOND, MAX_DRIFT = 0.44, 0.3, 0.54
DRIFT_A_DEGREE, STEADY_DEGREES = 0.007, 5.0  # What a turn of the head adds, beyond the landmarks' jitter.
CLEARLY_NEARER = 0.06


class Tracks(NamedTuple):
    ids: tf.Tensor  # [K] int32, counted from 0 in order of appearance, larger faces first.
    seen_at: tf.Tensor  # [K] seconds
    poses: tf.Tensor  # [K, 4], smoothed
    # As last measured:
    aims: tf.Tensor  # [K, 4] poses
    boxes: tf.Tensor  # [K, 4] corners
    angles: tf.Tensor  # [K, 2] yaw and roll
    appearances: tf.Tensor

    def take(self, indices: tf.Tensor) -> Tracks:
        return _take(self, indices)

    def where(self, mask: tf.Tensor) -> Tracks:
        return self.take(tf.cast(tf.where(mask)[:, 0], tf.int32))

    def join(self, other: Tracks) -> Tracks:
        return Tracks(*(tf.concat(parts, 0) for parts in zip(self, other, strict=True)))


class TrackerState(NamedTuple):
    seen: Tracks  # In the last frame.
    hidden: Tracks
    time_s: tf.Tensor
    next_id: tf.Tensor
    # Of the last frame that was measured:
    measured_at: tf.Tensor
    size: tf.Tensor
    glimpses: tf.Tensor  # Of the faces seen.
    schedule: Schedule


_IDS = tf.TensorSpec([None], tf.int32)
_APPEARANCES = tf.TensorSpec([None, *APPEARANCE_SHAPE], tf.uint8)
_TRACKS = Tracks(_IDS, tf.TensorSpec([None]), BOXES, BOXES, BOXES, tf.TensorSpec([None, 2]), _APPEARANCES)
STATE_SPEC = TrackerState(
    _TRACKS,
    _TRACKS,
    SCALAR,
    tf.TensorSpec([], tf.int32),
    SCALAR,
    tf.TensorSpec([2]),
    tf.TensorSpec([None, GLIMPSE, GLIMPSE, 3]),
    SCHEDULE_SPEC,
)


def initial_state() -> TrackerState:
    return tf.nest.map_structure(lambda spec: np.zeros([n or 0 for n in spec.shape], spec.dtype.name), STATE_SPEC)


def advance(state: TrackerState, image: tf.Tensor, time_s: tf.Tensor) -> TrackerState:
    """Take in the next uint8 RGB frame."""
    change = tf.abs(sampled(image, state.seen.boxes, GLIMPSE) - state.glimpses) - STILL * state.glimpses
    still = tf.reduce_all(tf.reduce_sum(change, [1, 2, 3]) < 0) & tf.reduce_all(tf.equal(extent(image), state.size))
    recent = (time_s - state.measured_at < MEASURE_EVERY_S) & (tf.size(state.hidden.ids) < 1)
    state = tf.cond(
        still & recent & (tf.size(state.seen.ids) > 0), lambda: state, lambda: _measure(state, image, time_s)
    )
    poses = smooth_poses(state.seen.poses, state.seen.aims, time_s - state.seen.seen_at)
    seen = state.seen._replace(poses=poses, seen_at=tf.fill(tf.shape(state.seen.ids), time_s))
    return state._replace(seen=seen, time_s=time_s)


@subgraph(STATE_SPEC, IMAGE, SCALAR)
def _measure(state: TrackerState, image: tf.Tensor, time_s: tf.Tensor) -> TrackerState:
    """Find the faces anew. Those that were known keep their earlier pose and time, to be smoothed from."""
    size, thumbnail, before = extent(image), thumbnail_of(image), state.schedule
    resized = tf.reduce_any(tf.not_equal(size, state.size))  # The first frame is, too.
    cut = resized | is_cut(before.thumbnail, thumbnail, time_s - state.measured_at)
    known = state.seen.join(state.hidden)
    known = known._replace(boxes=known.boxes * tf.tile(tf.math.divide_no_nan(size, state.size), [2]))
    turns = turns_of(known.aims)

    followed, scores = _look(image, known.boxes, turns, time_s)
    kept = (scores > FOLLOW_THRESHOLD) & (tf.linalg.diag_part(_likeness(followed, known)) > 0)
    followed = followed._replace(ids=known.ids).where(kept)

    urgent = cut | ~tf.reduce_all(kept[: tf.size(state.seen.ids)])
    eager = tf.size(followed.ids) < tf.maximum(tf.size(known.ids), 1)
    changed = has_changed(before.searched, thumbnail, image, followed.boxes)
    schedule, search = plan(before, thumbnail, time_s, urgent, eager, changed)

    def with_newcomers() -> Tracks:
        min_face = tf.where(cut, MIN_FACE, tf.maximum(MIN_FACE, tf.reduce_min(size) * ROUTINE_MIN_FACE))
        found = cascade(image, min_face, tf.pad(turns, [[0, 1]])[0])
        boxes, landmarks = found.boxes[: MAX_FACES + 1], found.landmarks[: MAX_FACES + 1]
        # A second look places the landmarks as following will.
        return followed.join(_look(image, boxes, turns_of(fit_poses(landmarks)), time_s)[0])

    seen = _one_track_a_face(tf.cond(search, with_newcomers, lambda: followed))
    seen, next_id = _name_newcomers(seen, known, resized, state.next_id)
    hidden = known.where(~_is_in(known.ids, seen.ids) & (time_s - known.seen_at <= PATIENCE_S) & (resized | ~cut))
    glimpses = sampled(image, seen.boxes, GLIMPSE)
    return TrackerState(_with_history(seen, known), hidden, time_s, next_id, time_s, size, glimpses, schedule)


@subgraph(IMAGE, BOXES, TURNS, SCALAR)
def _look(image: tf.Tensor, boxes: tf.Tensor, turns: tf.Tensor, time_s: tf.Tensor) -> tuple[Tracks, tf.Tensor]:
    """The face in each box, with the id -1, and O-Net's score."""
    found = inspect(image, snapped(boxes, 1), turns, 0.0)  # Each box feeds the next, so any difference would grow.
    poses, count = fit_poses(found.landmarks), tf.shape(turns)
    measured = found.boxes, head_angles(found.landmarks), describe_appearance(image, snapped(poses, 1))
    return Tracks(tf.fill(count, -1), tf.fill(count, time_s), poses, poses, *measured), found.scores


@subgraph(_TRACKS, _TRACKS)
def _likeness(seen: Tracks, known: Tracks) -> tf.Tensor:
    """[N, K]: above 0 where a face may be that track's person."""
    distances = appearance_distances(seen.appearances, known.appearances)
    allowed = tf.minimum(DRIFT + DRIFT_A_SECOND * (seen.seen_at[:, None] - known.seen_at), MAX_DRIFT)
    # Quarter turns are the camera's, and change nothing.
    turned = tf.norm((seen.angles[:, None] - known.angles + [180, 45]) % [360, 90] - [180, 45], axis=2)
    allowed += DRIFT_A_DEGREE * tf.nn.relu(turned - STEADY_DEGREES)
    # A doubtful face that is more like someone else in the picture has changed places with them.
    nearest = tf.reduce_min(distances, 1, keepdims=True)
    return tf.minimum(allowed, tf.maximum(nearest + CLEARLY_NEARER, DRIFT)) - distances


@subgraph(_TRACKS, _IDS)
def _take(tracks: Tracks, indices: tf.Tensor) -> Tracks:
    return Tracks(*(tf.gather(part, indices) for part in tracks))


def _one_track_a_face(seen: Tracks) -> Tracks:
    earliest_first = -tf.cast(tf.range(tf.size(seen.ids)), tf.float32)
    overlap = overlaps(seen.boxes, seen.boxes)
    return seen.take(tf.image.non_max_suppression_overlaps(overlap, earliest_first, MAX_FACES + 1, 0.6))


def _name_newcomers(seen: Tracks, known: Tracks, resized: tf.Tensor, next_id: tf.Tensor) -> tuple[Tracks, tf.Tensor]:
    """A found face takes over the lost track near it that it is most like, or else starts a new one."""
    near = resized | (overlaps(seen.boxes, known.boxes) > 0.1)  # A frame of a new shape may hold it anywhere.
    free = (seen.ids < 0)[:, None] & ~_is_in(known.ids, seen.ids)
    likeness = tf.where(near & free, _likeness(seen, known), 0)
    best = (likeness >= tf.reduce_max(likeness, 0)) & (likeness >= tf.reduce_max(likeness, 1, keepdims=True))
    best &= tf.equal(tf.cumsum(tf.cast(best, tf.int32), 0), 1)  # Of equal claims, the first.
    ids = tf.maximum(seen.ids, tf.reduce_max(tf.where(best & (likeness > 0), known.ids, -1), 1))
    new = tf.cast(ids < 0, tf.int32)
    ids = tf.where(ids < 0, next_id + tf.cumsum(new, exclusive=True), ids)
    return seen._replace(ids=ids), next_id + tf.reduce_sum(new)


def _with_history(seen: Tracks, known: Tracks) -> Tracks:
    # A new face finds itself here, which leaves its pose as measured.
    history = known.join(seen)
    same = tf.equal(seen.ids[:, None], history.ids)
    before = history.take(tf.reduce_min(tf.where(same, tf.range(tf.size(history.ids)), tf.int32.max), 1))
    return seen._replace(poses=before.poses, seen_at=before.seen_at)


def _is_in(ids: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    return tf.reduce_any(tf.equal(ids[:, None], others), 1)

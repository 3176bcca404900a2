"""Tracking and alignment together: frames go in one at a time, and aligned faces come out."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.config import Preprocess
from fer_tf.errors import UnreadableMedia
from fer_tf.media import Frame
from fer_tf.vision.alignment import crop_faces, face_shape, resize_face
from fer_tf.vision.appearance import APPEARANCE_SHAPE, describe_appearance
from fer_tf.vision.boxes import extent, visible_xywh
from fer_tf.vision.clip import MAX_FRAMES, MAX_SIGHTINGS, tick
from fer_tf.vision.detection import checked_image
from fer_tf.vision.precision import full_precision
from fer_tf.vision.session import in_own_session
from fer_tf.vision.subgraph import IMAGE
from fer_tf.vision.tracking import MAX_FACES, STATE_SPEC, TrackerState, advance, initial_state

CONFIRMING_FRAMES = 2  # A face that is seen in fewer frames of a video is taken for a false detection.


class Sightings(NamedTuple):
    """Faces seen in one frame, or joined over many. `Follower.follow` gives NumPy arrays in place of tensors."""

    ids: tf.Tensor  # [N] int32
    times: tf.Tensor  # [N] seconds
    boxes: tf.Tensor  # [N, 4] as x, y, width, height
    faces: tf.Tensor  # uint8 [N, S, S, C]
    angles: tf.Tensor  # [N, 2] yaw and roll in degrees, as `head_angles` gives them; NaN for cropped input
    appearances: tf.Tensor  # uint8, for `appearance_distances`

    def confirmed(self, frames: tf.Tensor) -> Sightings:
        """Without the false detections of a clip of that many frames."""
        _, places, counts = tf.unique_with_counts(self.ids)
        return self._where(tf.gather(counts, places) >= tf.minimum(frames, CONFIRMING_FRAMES))

    def ranking(self) -> tf.Tensor:
        """Track ids, led by the main face: the one that fills most of the clip, over space and time."""
        ids, places = tf.unique(self.ids)
        totals = tf.math.unsorted_segment_sum(self.boxes[:, 2] * self.boxes[:, 3], places, tf.size(ids))
        return tf.gather(ids, tf.argsort(-totals, stable=True))

    def main_track(self) -> Sightings:
        return self.of_track(self.ranking()[0])

    def of_track(self, track: tf.Tensor) -> Sightings:
        return self._where(tf.equal(self.ids, track))

    def _where(self, mask: tf.Tensor) -> Sightings:
        places = tf.where(mask)[:, 0]
        return Sightings(*(tf.gather(part, places) for part in self))

    @staticmethod
    def join(frames: Iterable[Sightings]) -> Sightings:
        return Sightings(*(tf.concat(parts, 0) for parts in zip(*frames, strict=True)))


def sightings_spec(settings: Preprocess) -> Sightings:
    ids, faces = tf.TensorSpec([None], tf.int32), tf.TensorSpec([None, *face_shape(settings)], tf.uint8)
    angles, appearances = tf.TensorSpec([None, 2]), tf.TensorSpec([None, *APPEARANCE_SHAPE], tf.uint8)
    return Sightings(ids, tf.TensorSpec([None]), tf.TensorSpec([None, 4]), faces, angles, appearances)


class Follower:
    def __init__(self, settings: Preprocess, cropped: bool) -> None:
        self.settings, self.cropped = settings, cropped

    @cached_property
    def step(self) -> tf.types.experimental.ConcreteFunction:
        """From the tracker's state, a picture and its time, to the next state and the faces seen. Exports call it."""
        step = full_precision()(self._take_whole if self.cropped else self._track)
        return tf.function(step, [STATE_SPEC, IMAGE, tf.TensorSpec([])], autograph=False).get_concrete_function()

    @cached_property
    def local_step(self) -> Callable[..., tuple[TrackerState, Sightings]]:
        """The same, for arrays."""
        results, key = (STATE_SPEC, sightings_spec(self.settings)), (face_shape(self.settings), self.cropped)
        return in_own_session(lambda: self.step, results, key)

    def follow(self, pictures: Iterable[tuple[float, np.ndarray]]) -> Iterator[tuple[float, Sightings]]:
        """From each time and its uint8 RGB picture, to that time and the faces seen."""
        step, state = self.local_step, initial_state()
        for time_s, rgb in pictures:
            state, seen = step(state, checked_image(rgb), time_s)
            if len(seen.ids) > MAX_FACES:
                raise UnreadableMedia(f"more than the limit of {MAX_FACES} faces in one picture")
            yield time_s, seen

    def whole_clip(self, frames: Iterable[Frame]) -> Sightings:
        """Everyone in a clip, at the model's frame rate."""
        seen, faces = [], 0
        for _, sightings in self.follow((frame.time_s, frame.rgb()) for frame in resample(frames, self.settings.fps)):
            seen.append(sightings)
            faces += len(sightings.ids)
            if len(seen) > MAX_FRAMES or faces > MAX_SIGHTINGS:
                limit = (
                    f"{MAX_FRAMES / self.settings.fps:.0f} s" if faces <= MAX_SIGHTINGS else f"{MAX_SIGHTINGS:,} faces"
                )
                raise UnreadableMedia(f"over the limit of {limit} in one clip; cut it into parts")
        if not seen:
            raise UnreadableMedia("the clip has no frames")
        if len(seen) == 1:
            return Sightings(*map(tf.constant, seen[0]))
        return Sightings.join(seen).confirmed(len(seen))

    def _track(self, state: TrackerState, image: tf.Tensor, time_s: tf.Tensor) -> tuple[TrackerState, Sightings]:
        state = advance(state, image, time_s)
        seen = state.seen
        boxes, faces = visible_xywh(seen.boxes, image), crop_faces(image, seen.poses, self.settings)
        return state, Sightings(seen.ids, seen.seen_at, boxes, faces, seen.angles, seen.appearances)

    def _take_whole(self, state: TrackerState, image: tf.Tensor, time_s: tf.Tensor) -> tuple[TrackerState, Sightings]:
        box = tf.pad(extent(image), [[2, 0]])
        face = resize_face(image, self.settings)
        pose = tf.concat([[tf.reduce_min(extent(image)), 0], extent(image) / 2], 0)
        angles, appearances = tf.fill([1, 2], np.nan), describe_appearance(image, pose[None])
        return state, Sightings(tf.zeros([1], tf.int32), time_s[None], box[None], face[None], angles, appearances)


@cache
def follower(settings: Preprocess, cropped: bool) -> Follower:
    """Tracing takes a second, so it is done once for each settings."""
    return Follower(settings, cropped)


def resample(frames: Iterable[Frame], fps: float) -> Iterator[Frame]:
    """At most `fps` frames a second, by timestamp. No frame is ever repeated."""
    last = -1.0
    for frame in frames:
        if (now := tick(frame.time_s, fps)) > last:
            last = now
            yield frame

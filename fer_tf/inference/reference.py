"""A person's face at rest, and which face in a picture or a video is theirs."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.inference.correction import at_rest
from fer_tf.inference.stream import Scorer, score_in_batches
from fer_tf.vision.appearance import appearance_distances
from fer_tf.vision.follower import Sightings
from fer_tf.vision.tracking import PATIENCE_S

# The appearance distance up to which a face is the reference's person. One who is alone has the user's word for it.
AMONG_OTHERS, ALONE = 0.48, 0.7


class Reference(NamedTuple):
    """It belongs to the model that scored it."""

    appearance: np.ndarray
    still: np.ndarray  # Its scores as a photo,
    clip: np.ndarray  # as a clip, for which a model may read motion or have another classifier,
    frame: np.ndarray  # and as a frame of a video.

    @staticmethod
    def of(track: Sightings, scorer: Scorer) -> "Reference":
        faces, times, config = np.asarray(track.faces), np.asarray(track.times), scorer.record.config
        still = at_rest(np.stack(score_in_batches(scorer, list(faces))))
        if len(faces) == 1:  # A photo, held for a few windows.
            times = np.arange(config.sampling.window + 3, dtype=np.float32) / config.preprocess.fps
            faces = faces.repeat(len(times), 0)
        clip = np.asarray(scorer.score_track(faces, times))
        return Reference(np.mean(track.appearances, 0), still, clip, clip if config.reads_motion else still)


def reach(people: Any) -> tf.Tensor:
    """How unlike the reference a face may look, where there are so many people."""
    return tf.where(people > 1, AMONG_OTHERS, ALONE)


def shows(distances: Any, people: Any) -> tf.Tensor:
    """Which one, if any, of the faces in a picture is the person, from their [N] distances to the reference."""
    nearest = tf.argmin(tf.concat([distances, [reach(people)]], 0), output_type=tf.int32)
    return tf.equal(tf.range(tf.size(distances)), nearest)


class Lookout:
    """Finds the reference's person in frame after frame. A track is judged by how it has looked so far."""

    def __init__(self, reference: Reference) -> None:
        self.appearance, self.people = reference.appearance[None], 0
        self.tracks: dict[int, tuple[np.ndarray, int, float]] = {}  # The mean appearance, faces and last time of each.

    def find(self, seen: Sightings) -> int | None:
        """The person's track."""
        if not len(seen.ids):
            return None
        for track, appearance in zip(seen.ids, seen.appearances, strict=True):
            mean, faces, _ = self.tracks.get(track, (np.float32(0), 0, 0))
            self.tracks[track] = mean + (appearance - mean) / (faces + 1), faces + 1, seen.times[0]
        self.tracks = {track: each for track, each in self.tracks.items() if seen.times[0] - each[2] < 2 * PATIENCE_S}
        self.people = max(self.people, int(seen.ids.max()) + 1)  # After a cut, it may be anyone.
        distances = appearance_distances(np.stack([self.tracks[track][0] for track in seen.ids]), self.appearance)
        return next(map(int, seen.ids[shows(distances[:, 0], self.people).numpy()]), None)

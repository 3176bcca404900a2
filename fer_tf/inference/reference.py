"""A person's face at rest, and which face in a picture or a video is theirs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.config import Config
from fer_tf.inference.correction import at_rest
from fer_tf.inference.measuring import Measuring
from fer_tf.inference.record import Record
from fer_tf.inference.stream import FaceScorer, Scorer, score_in_batches
from fer_tf.vision.appearance import appearance_distances
from fer_tf.vision.follower import Sightings
from fer_tf.vision.tracking import PATIENCE_S

# The appearance distance up to which a face is the reference's person. One who is alone has the user's word for it.
AMONG_OTHERS, ALONE = 0.48, 0.7


class Rests(NamedTuple):
    """A reference's own scores."""

    still: np.ndarray  # As a photo,
    clip: np.ndarray  # as a clip, for which a model may read motion or have another classifier,
    frame: np.ndarray  # and as a frame of a video.


class Reference(NamedTuple):
    """It belongs to the model that scored it. Either the network reads it, or its `rests` correct the scores."""

    record: Record
    scorer: FaceScorer  # For the person's faces.
    rests: Rests | None = None
    appearance: Any = None  # What the person is known by.

    @staticmethod
    def of(clips: Sequence[tuple[np.ndarray, np.ndarray]], scorer: Scorer) -> Reference:
        """From the aligned faces and the times of each of the person's clips."""
        config, faces = scorer.record.config, [each for each, _ in clips]
        if config.reads_reference:
            return Reference(scorer.record, Measuring.of(faces, scorer))
        still = usual_scores(scorer, np.concatenate(faces))
        held = [_held(each, config) if len(each) == 1 else (each, times) for each, times in clips]
        clip = at_rest(np.stack([scorer.score_track(*each) for each in held]))
        return Reference(scorer.record, scorer, Rests(still, clip, clip if config.reads_motion else still))

    @staticmethod
    def of_track(track: Sightings, scorer: Scorer) -> Reference:
        reference = Reference.of([(np.asarray(track.faces), np.asarray(track.times))], scorer)
        return reference._replace(appearance=np.mean(track.appearances, 0))

    def corrected(self, scores: Any, photo: bool = False) -> np.ndarray:
        """From what `scorer` gives for frames of a video, or for a photo."""
        if not self.rests:
            return np.asarray(scores)
        rest = self.rests.still if photo else self.rests.frame
        return self.record.corrections.frame.apply(scores, rest, self.record.classes).numpy()

    def score_clip(self, faces: np.ndarray, times: np.ndarray) -> np.ndarray:
        """A few seconds of the person."""
        clip = np.asarray(self.scorer.score_track(faces, times))
        if not self.rests or len(faces) == 1:
            return self.corrected(clip, photo=True)
        frames = clip if self.record.config.reads_motion else usual_scores(self.scorer, faces)
        return self.record.corrections.of_clip((clip, frames), (self.rests.clip, self.rests.frame), self.record.classes)


def takes_reference(config: Config, classes: Sequence[str]) -> bool:
    return config.reads_reference or "neutral" in classes


def usual_scores(scorer: FaceScorer, faces: Any) -> np.ndarray:
    return at_rest(np.stack(score_in_batches(scorer, list(faces))))


def clock_of(faces: np.ndarray, config: Config) -> np.ndarray:
    return np.arange(len(faces), dtype=np.float32) / config.preprocess.fps


def _held(photo: np.ndarray, config: Config) -> tuple[np.ndarray, np.ndarray]:
    """As a clip of a few windows."""
    return (faces := photo.repeat(config.sampling.window + 3, 0)), clock_of(faces, config)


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

"""One score for each track of a video, of any length, holding a few seconds of its faces."""

from collections.abc import Iterable, Iterator

import numpy as np

from fer_tf.errors import UnreadableMedia
from fer_tf.inference.reference import Reference, usual_scores
from fer_tf.inference.stream import Followed, Scorer
from fer_tf.vision.follower import CONFIRMING_FRAMES
from fer_tf.vision.tracking import PATIENCE_S

CLIP_S = 10.0  # Up to here a track is one clip, scored as in evaluation.
PIECE_S = 2.0  # A longer one is scored in such pieces, by their frames: a clip's rule looks for an expression.


class Track:
    def __init__(self, number: int, scorer: Scorer, offered: Reference | None) -> None:
        self.number, self.scorer, self.offered = number, scorer, offered
        self.times: list[float] = []
        self.places: list[np.ndarray] = []  # Each is a box, then the angles.
        self.referenced = 0  # In how many frames it was taken for the reference's person.
        self.faces: list[np.ndarray] = []  # The last ones, which are not scored yet.
        self.pieces: list[tuple[int, np.ndarray]] = []  # Each one's number of frames, and their usual scores.
        self.clip: np.ndarray | None = None  # The scores of a short track.

    @property
    def reference(self) -> Reference | None:
        return self.offered if 2 * self.referenced > len(self.times) else None

    def add(self, time_s: float, face: np.ndarray, place: np.ndarray) -> None:
        self.times.append(time_s)
        self.places.append(place)
        self.faces.append(face)
        config = self.scorer.record.config
        piece = max(round(PIECE_S * config.preprocess.fps), config.sampling.window + 2)
        while time_s - self.times[0] > CLIP_S and len(self.faces) >= 2 * piece:  # So that the last is no scrap.
            self._score(piece)

    def end(self) -> None:
        if self.faces and self.pieces:
            self._score(len(self.faces))
        elif self.faces:
            score = self.reference.score_clip if self.reference else self.scorer.score_track
            self.clip = np.asarray(score(*self._first(len(self.faces))))
        self.faces = []

    def area(self) -> float:
        return sum(place[2] * place[3] for place in self.places)

    def scores(self) -> np.ndarray:
        """Those of a long track are the mean of the pieces that show what most of it does."""
        if self.clip is not None:
            return self.clip
        frames, scores = map(np.array, zip(*self.pieces, strict=True))
        scores = self.reference.corrected(scores) if self.reference else scores
        usual = scores.argmax(1) == np.bincount(scores.argmax(1), frames).argmax()
        return np.average(scores[usual], 0, frames[usual])

    def _score(self, count: int) -> None:
        scorer, (faces, times) = self.reference.scorer if self.reference else self.scorer, self._first(count)
        moves = self.scorer.record.config.reads_motion
        self.pieces.append(
            (count, np.asarray(scorer.score_track(faces, times)) if moves else usual_scores(scorer, faces))
        )
        del self.faces[:count]

    def _first(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Of the faces that are not scored yet, with their times."""
        return np.stack(self.faces[:count]), np.array(self.times[-len(self.faces) :][:count], np.float32)


def score_tracks(frames: Iterable[Followed], scorer: Scorer, reference: Reference | None = None) -> Iterator[Track]:
    """The tracks, led by the one that fills most of the video.

    Of a damaged video, the tracks in what can be decoded come first, and then the error.
    """
    tracks: dict[int, Track] = {}
    under_way: set[int] = set()
    count, damage = 0, None
    try:
        for time_s, seen, referenced in frames:
            count += 1
            for number, face, *place in zip(seen.ids.tolist(), seen.faces, seen.boxes, seen.angles, strict=True):
                track = tracks.setdefault(number, Track(number, scorer, reference))
                track.referenced += number == referenced
                track.add(time_s, face, np.concatenate(place))
                under_way.add(number)
            for number in [each for each in under_way if time_s - tracks[each].times[-1] > 2 * PATIENCE_S]:
                under_way.remove(number)
                tracks[number].end()
    except UnreadableMedia as error:
        damage = error
    for track in sorted(tracks.values(), key=Track.area, reverse=True):
        if len(track.times) >= min(count, CONFIRMING_FRAMES):
            track.end()
            yield track
    if damage or not count:
        raise damage or UnreadableMedia("the clip has no frames")

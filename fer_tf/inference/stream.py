"""Score every face of every frame of a video, holding only a second or two of it."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np

from fer_tf.errors import UnreadableMedia
from fer_tf.inference.record import Record
from fer_tf.vision.clip import tick
from fer_tf.vision.follower import CONFIRMING_FRAMES, Sightings
from fer_tf.vision.tracking import PATIENCE_S

# Frames are scored in one go, which is quickest for a whole batch. A live source gets its answers by chunks.
BATCH, CHUNK_FRAMES, LONGEST_WAIT_S = 32, 8, 0.25

Scored = list[tuple[int, np.ndarray, np.ndarray, np.ndarray]]  # Each face: track, box, angles, probabilities.


class FaceScorer(Protocol):
    """Faces are aligned uint8 [N, S, S, C]."""

    def score_faces(self, faces: Any) -> Any: ...

    def score_track(self, faces: Any, times: Any) -> Any: ...


class Scorer(FaceScorer, Protocol):
    """A model, here or on a server."""

    @property
    def record(self) -> Record: ...

    @property
    def fingerprint(self) -> str: ...

    def score_measured(self, faces: Any, reference: Any) -> Any: ...


class Followed(NamedTuple):
    time_s: float
    seen: Sightings
    person: int | None = None  # The track of the reference's person.


def score_frames(
    frames: Iterable[Followed], scorer: Scorer, theirs: FaceScorer | None = None
) -> Iterator[tuple[Followed, Scored]]:
    """An answer for each frame, a little after it: a model with motion needs the frames that follow.

    `theirs` scores the person's faces.
    """
    config = scorer.record.config
    windows = _Windows(scorer) if config.reads_motion else None
    delay_s = (config.sampling.window + 1) / config.preprocess.fps if windows else 0.0
    sightings: Counter[int] = Counter()
    waiting: list[Followed] = []

    def answer(due: Sequence[Followed], needed: int) -> Iterator[tuple[Followed, Scored]]:
        real = [[n for n, track in enumerate(frame.seen.ids) if sightings[track] >= needed] for frame in due]
        shown = [(frame, n) for frame, places in zip(due, real, strict=True) for n in places]
        if windows:
            scores = iter([windows.score(frame.seen.ids[n], frame.time_s) for frame, n in shown])
        else:
            scores = score_sighted(shown, scorer, theirs)
        for frame, places in zip(due, real, strict=True):
            seen = frame.seen
            yield frame, [(int(seen.ids[n]), seen.boxes[n], seen.angles[n], next(scores)) for n in places]

    needed, answered_at = 0, time.monotonic()
    try:
        for frame in frames:
            time_s, seen, _ = frame
            needed = min(needed + 1, CONFIRMING_FRAMES)
            waiting.append(frame)
            sightings.update(seen.ids)
            if windows:
                windows.add(time_s, seen)
            due = sum(time_s - earlier.time_s >= delay_s for earlier in waiting[:-1]) // CHUNK_FRAMES * CHUNK_FRAMES
            if due >= BATCH or (due and time.monotonic() - answered_at > LONGEST_WAIT_S):
                yield from answer(waiting[:due], needed)
                waiting, answered_at = waiting[due:], time.monotonic()
                if windows:
                    windows.forget_before(waiting[0].time_s - delay_s - PATIENCE_S)
    except UnreadableMedia:
        yield from answer(waiting, needed)  # The frames before the damage still get their answers.
        raise
    yield from answer(waiting, needed)


def score_sighted(
    shown: Sequence[tuple[Followed, int]], scorer: FaceScorer, theirs: FaceScorer | None
) -> Iterator[np.ndarray]:
    """The faces at those places of those frames, in order."""
    apart = [theirs is not scorer and frame.seen.ids[n] == frame.person for frame, n in shown]
    faces = [frame.seen.faces[n] for frame, n in shown]
    others = iter(score_in_batches(scorer, [face for face, own in zip(faces, apart, strict=True) if not own]))
    persons = iter(score_in_batches(theirs or scorer, list(compress(faces, apart))))
    return (next(persons if own else others) for own in apart)


def score_in_batches(scorer: FaceScorer, faces: Sequence[np.ndarray]) -> list[np.ndarray]:
    batches = (np.stack(faces[start : start + BATCH]) for start in range(0, len(faces), BATCH))
    return [scores for batch in batches for scores in np.asarray(scorer.score_faces(batch))]


class _Windows:
    """Each track's recent faces at the model's frame rate. Flow never crosses from one track to another."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.config = scorer, scorer.record.config
        self.faces: dict[int, dict[float, tuple[np.ndarray, float]]] = defaultdict(dict)  # By track, then tick.
        self.latest: dict[int, tuple[float, np.ndarray]] = {}  # A track's last scored tick, and its scores.

    def add(self, time_s: float, seen: Sightings) -> None:
        for track, face in zip(seen.ids, seen.faces, strict=True):
            self.faces[track].setdefault(tick(time_s, self.config.preprocess.fps), (face, time_s))

    def score(self, track: int, time_s: float) -> np.ndarray:
        now, sampling = tick(time_s, self.config.preprocess.fps), self.config.sampling
        if track not in self.latest or self.latest[track][0] != now:
            start = max(list(self.faces[track]).index(now) - sampling.face_offset, 0)
            faces, times = zip(*list(self.faces[track].values())[start : start + sampling.window + 1], strict=True)
            self.latest[track] = now, np.asarray(self.scorer.score_track(np.stack(faces), np.float32(times)))
        return self.latest[track][1]

    def forget_before(self, time_s: float) -> None:
        for track, faces in list(self.faces.items()):
            self.faces[track] = {step: seen for step, seen in faces.items() if seen[1] >= time_s}
            if not self.faces[track]:
                del self.faces[track]
                self.latest.pop(track, None)

"""The faces in a recording with their raw scores, found a minute at a time.

Each minute is tracked afresh from the last frame of the one before, which links their tracks. So it comes out the
same whether or not the work was stopped before it.
"""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from PIL import Image

from fer_tf.config import Config
from fer_tf.errors import UnreadableMedia
from fer_tf.inference.stream import BATCH, Scorer, score_frames, score_in_batches
from fer_tf.media import Frame
from fer_tf.media.skimming import Wanted
from fer_tf.threads import read_ahead
from fer_tf.vision.appearance import APPEARANCE_SHAPE
from fer_tf.vision.clip import tick
from fer_tf.vision.follower import CONFIRMING_FRAMES, Sightings, follower

PART_S = 60
PICTURE_SIDE, PICTURE_MARGIN = 96, 1.3
SAME_BOX = 0.4  # Intersection over union, of one face found twice in one frame.

Numbered = tuple[int, Frame]


class Footage(NamedTuple):
    # Of each frame:
    numbers: np.ndarray
    times: np.ndarray
    # Of each face, in the order of time:
    frames: np.ndarray  # Its frame's place among those.
    tracks: np.ndarray
    boxes: np.ndarray
    angles: np.ndarray
    scores: np.ndarray
    # Of each track:
    appearances: np.ndarray  # The sum over its faces.
    # Of the faces that best show each class in each track:
    pictured: np.ndarray  # Its place among all faces.
    pictures: np.ndarray  # JPEG bytes.

    @staticmethod
    def empty(classes: int) -> "Footage":
        whole, widths = np.zeros(0, int), (4, 2, classes, *APPEARANCE_SHAPE)
        tables = (np.zeros((0, width), np.float32) for width in widths)
        return Footage(whole, np.zeros(0), whole, whole, *tables, whole, np.zeros(0, bytes))  # type: ignore[call-arg]

    def keeping(self, faces: np.ndarray) -> "Footage":
        """Only the faces of that mask, and only their tracks."""
        kept, tracks = np.unique(self.tracks[faces], return_inverse=True)
        share = np.bincount(tracks, minlength=len(kept)) / np.bincount(self.tracks, minlength=1)[kept]
        shown = faces[self.pictured]
        return self._replace(
            **{name: getattr(self, name)[faces] for name in ("frames", "boxes", "angles", "scores")},
            tracks=tracks,
            appearances=self.appearances[kept] * np.float32(share)[:, None],  # type: ignore[index]
            pictured=(np.cumsum(faces) - 1)[self.pictured[shown]],
            pictures=self.pictures[shown],
        )


def frames_wanted(config: Config, rate: float, start_s: float, stop_s: float) -> Wanted:
    """A model that reads motion needs its own frames, so those are read, and more between them if need be."""
    return Wanted(partial(tick, fps=_reading_rate(config, rate)), start_s, stop_s)


def observe(frames: Iterable[Numbered], scorer: Scorer, rate: float) -> Iterator[Footage]:
    """The parts of a recording, each of which starts with the last frame of the one before. Damage is raised last."""
    damage: list[UnreadableMedia] = []

    def decoded() -> Iterator[tuple[int, float, np.ndarray]]:
        try:
            yield from ((number, frame.time_s, frame.rgb()) for number, frame in frames)
        except UnreadableMedia as error:
            damage.append(error)

    def part() -> Iterator[tuple[int, float, np.ndarray]]:
        for picture in chain(list(last), islice(pictures, length)):
            last[0] = picture
            yield picture

    pictures, length = read_ahead(decoded(), 4), math.ceil(PART_S * _reading_rate(scorer.record.config, rate))
    last = list(islice(pictures, 1))
    while last:
        footage = _Part(scorer).observe(part())
        yield footage
        if len(footage.times) <= length:
            break
    if damage:
        raise damage[0]


def joined(parts: Sequence[Footage], classes: int, rate: float) -> Footage:
    """One whole at `rate`, without the false detections."""
    pieces, looks = [Footage.empty(classes)], list[np.ndarray]()
    frames = faces = 0
    for part in parts:
        before, names = pieces[-1], np.full(len(part.appearances), -1)
        if frames:
            ends, starts = before.frames == frames - 1, part.frames == 0
            for new, old in _same_boxes(part.boxes[starts], before.boxes[ends]):
                names[part.tracks[starts][new]] = before.tracks[ends][old]
            names, part = names[np.unique(part.tracks[~starts])], part.keeping(~starts)
            part = part._replace(numbers=part.numbers[1:], times=part.times[1:], frames=part.frames - 1)
        for track, appearance in enumerate(part.appearances):
            if names[track] < 0:
                names[track] = len(looks)
                looks.append(np.zeros_like(appearance))
            looks[names[track]] += appearance
        moved = {"frames": part.frames + frames, "tracks": names[part.tracks], "pictured": part.pictured + faces}
        pieces.append(part._replace(**moved, appearances=part.appearances[:0]))
        frames, faces = frames + len(part.times), faces + len(part.tracks)
    whole = Footage(*map(np.concatenate, zip(*pieces, strict=True)))
    whole = whole._replace(appearances=np.reshape(np.array(looks, np.float32), (-1, *APPEARANCE_SHAPE)))
    sampled = np.diff(tick(whole.times, rate), prepend=-1) > 0
    real = np.bincount(whole.tracks)[whole.tracks] >= min(frames, CONFIRMING_FRAMES)
    whole = whole.keeping(real & sampled[whole.frames] & np.isfinite(whole.scores[:, 0]))
    places = np.cumsum(sampled) - 1
    return whole._replace(numbers=whole.numbers[sampled], times=whole.times[sampled], frames=places[whole.frames])


class _Part:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.config = scorer, scorer.record.config
        self.frames: list[tuple[int, float]] = []
        self.faces: list[tuple] = []  # Each one's frame, track, box, angles and scores.
        self.appearances: dict[int, np.ndarray] = {}
        self.crops: dict[tuple[int, int], Image.Image] = {}  # By frame and track, until they are scored.
        self.best: dict[tuple[int, int], tuple[float, int, Image.Image]] = {}  # By track and class.

    def observe(self, pictures: Iterable[tuple[int, float, np.ndarray]]) -> Footage:
        for frame, (seen, scores) in enumerate(self._scored(read_ahead(self._follow(pictures), BATCH))):
            for track, box, angles, appearance, score in zip(
                seen.ids.tolist(), seen.boxes, seen.angles, seen.appearances, scores, strict=True
            ):
                self.appearances[track] = self.appearances.get(track, np.float32(0)) + appearance
                crop = self.crops.pop((frame, track))
                for label, strength in enumerate(score.tolist()):
                    if strength > self.best.get((track, label), [-1])[0]:
                        self.best[track, label] = strength, len(self.faces), crop
                self.faces.append((frame, track, box, angles, score))
        numbers, times = map(np.array, zip(*self.frames, strict=True))
        footage = Footage.empty(len(self.scorer.record.classes))._replace(numbers=numbers, times=times)
        if not self.faces:
            return footage
        frames, tracks, boxes, angles, scores = map(np.array, zip(*self.faces, strict=True))
        names, tracks = np.unique(tracks, return_inverse=True)
        crops = {face: crop for _, face, crop in self.best.values()}
        looks, pictured = np.stack([self.appearances[name] for name in names]), np.array(list(crops), int)
        jpegs = np.array(list(map(_jpeg, crops.values())), bytes)
        return Footage(numbers, times, frames, tracks, boxes, angles, np.float32(scores), looks, pictured, jpegs)  # type: ignore[arg-type]

    def _follow(self, pictures: Iterable[tuple[int, float, np.ndarray]]) -> Iterator[tuple[float, Sightings]]:
        rgb = np.zeros(0)

        def noted() -> Iterator[tuple[float, np.ndarray]]:
            nonlocal rgb
            for number, time_s, rgb in pictures:
                self.frames.append((number, time_s))
                yield time_s, rgb

        for frame, (time_s, seen) in enumerate(follower(self.config.preprocess, False).follow(noted())):
            for track, box, (_, roll) in zip(seen.ids.tolist(), seen.boxes, seen.angles, strict=True):
                self.crops[frame, track] = _crop(rgb, box, roll)
            yield time_s, seen

    def _scored(self, frames: Iterator[tuple[float, Sightings]]) -> Iterator[tuple[Sightings, list[np.ndarray]]]:
        if self.config.reads_motion:
            waiting: list[Sightings] = []
            unscored = np.full(len(self.scorer.record.classes), np.nan)  # A false detection.
            for _, faces in score_frames((waiting.append(each[1]) or each for each in frames), self.scorer):  # type: ignore[func-returns-value]
                seen, answers = waiting.pop(0), {track: scores for track, *_, scores in faces}
                yield seen, [answers.get(track, unscored) for track in seen.ids]
        # Batches by count and never by the clock, so that a rerun gets the very same numbers.
        while batch := [seen for _, seen in islice(frames, BATCH)]:
            scores = iter(score_in_batches(self.scorer, [face for seen in batch for face in seen.faces]))
            yield from ((seen, list(islice(scores, len(seen.ids)))) for seen in batch)


def _reading_rate(config: Config, rate: float) -> float:
    fps = config.preprocess.fps
    return fps * max(math.ceil(rate / fps - 0.01), 1) if config.reads_motion else rate


def _same_boxes(first: np.ndarray, second: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of places in two lists of x, y, width, height."""
    a, b = first[:, None], second[None]
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    common = np.maximum(sides, 0).prod(2)
    overlaps = common / (a[..., 2:].prod(2) + b[..., 2:].prod(2) - common)
    while overlaps.max(initial=0) > SAME_BOX:
        row, column = divmod(int(overlaps.argmax()), len(second))
        overlaps[row], overlaps[:, column] = 0, 0
        yield row, column


def _crop(rgb: np.ndarray, box: np.ndarray, roll: float) -> Image.Image:
    """An upright square around a face, as far as the frame has one."""
    side = int(max(min(PICTURE_MARGIN * box[2:].max(), *rgb.shape[:2]), 1))
    left, top = np.clip(box[:2] + box[2:] / 2 - side / 2, 0, np.subtract(rgb.shape[1::-1], side)).astype(int)
    stride = max(side // (2 * PICTURE_SIDE), 1)  # Every face is cropped, so it must be cheap.
    square = np.rot90(rgb[top : top + side : stride, left : left + side : stride], round(roll / 90))
    return Image.fromarray(square).resize((PICTURE_SIDE, PICTURE_SIDE), Image.Resampling.BILINEAR)


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "jpeg", quality=80)
    return file.getvalue()

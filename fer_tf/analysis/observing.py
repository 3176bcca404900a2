"""Track and score the faces in a recording, a minute at a time.

Each minute is tracked afresh from the last frame of the one before, which links their tracks. So it comes out the
same whether or not the work was stopped before it.
"""

import io
import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, starmap

import numpy as np
from PIL import Image

from fer_tf.analysis.footage import Footage
from fer_tf.config import Config
from fer_tf.errors import UnreadableMedia
from fer_tf.inference.stream import BATCH, Followed, Scorer, score_frames, score_in_batches
from fer_tf.media import Frame
from fer_tf.media.skimming import Wanted
from fer_tf.threads import read_ahead
from fer_tf.vision.clip import tick
from fer_tf.vision.follower import Sightings, follower

PART_S = 60
PICTURE_SIDE, PICTURE_MARGIN = 96, 1.3

Numbered = tuple[int, Frame]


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


class _Part:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.config = scorer, scorer.record.config
        self.frames: list[tuple[int, float]] = []
        self.faces: list[tuple] = []  # Each one's frame, track, box, angles and scores.
        self.appearances: dict[int, np.ndarray] = {}
        self.crops: dict[tuple[int, int], Image.Image] = {}  # By frame and track, until they are scored.
        self.best: dict[tuple[int, int], tuple[float, int, Image.Image]] = {}  # By track and class.

    def observe(self, pictures: Iterable[tuple[int, float, np.ndarray]]) -> Footage:
        scored = self._scored_by_motion if self.config.reads_motion else self._scored
        for frame, (seen, answers) in enumerate(scored(read_ahead(self._follow(pictures), BATCH))):
            for track, box, angles, appearance, score in zip(
                seen.ids.tolist(), seen.boxes, seen.angles, seen.appearances, answers, strict=True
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
        """Batches are by count and never by the clock, so that a rerun gets the very same numbers."""
        while batch := [seen for _, seen in islice(frames, BATCH)]:
            scores = iter(score_in_batches(self.scorer, [face for seen in batch for face in seen.faces]))
            yield from ((seen, list(islice(scores, len(seen.ids)))) for seen in batch)

    def _scored_by_motion(
        self, frames: Iterator[tuple[float, Sightings]]
    ) -> Iterator[tuple[Sightings, list[np.ndarray]]]:
        unscored = np.full(len(self.scorer.record.classes), np.nan)
        for (_, seen, _), faces in score_frames(starmap(Followed, frames), self.scorer):
            answers = {track: scores for track, *_, scores in faces}
            yield seen, [answers.get(track, unscored) for track in seen.ids]  # A false detection has no answer.


def _reading_rate(config: Config, rate: float) -> float:
    fps = config.preprocess.fps
    return fps * max(math.ceil(rate / fps - 0.01), 1) if config.reads_motion else rate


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

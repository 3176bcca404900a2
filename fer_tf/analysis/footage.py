"""The faces in a recording with their raw scores, as arrays; and how its parts join into one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from fer_tf.vision.appearance import APPEARANCE_SHAPE
from fer_tf.vision.boxes import overlaps
from fer_tf.vision.clip import tick
from fer_tf.vision.follower import CONFIRMING_FRAMES

SAME_BOX = 0.6  # The overlap of one face that is found twice in one frame.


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
    def empty(classes: int) -> Footage:
        whole, widths = np.zeros(0, int), (4, 2, classes, *APPEARANCE_SHAPE)
        tables = (np.zeros((0, width), np.float32) for width in widths)
        return Footage(whole, np.zeros(0), whole, whole, *tables, whole, np.zeros(0, bytes))  # type: ignore[call-arg]

    def keeping(self, faces: np.ndarray) -> Footage:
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


def joined(parts: Sequence[Footage], classes: int, rate: float) -> Footage:
    """One whole at `rate`, without the false detections. Each part starts with the last frame of the one before."""
    pieces, looks = [Footage.empty(classes)], list[np.ndarray]()
    frames = faces = 0
    for part in parts:
        before, names = pieces[-1], np.full(len(part.appearances), -1)
        if frames:
            ends, starts = before.frames == frames - 1, part.frames == 0
            apart = 1 - overlaps(_corners(part.boxes[starts]), _corners(before.boxes[ends])).numpy()
            for new, old in pairs_within(apart, 1 - SAME_BOX).items():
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


def pairs_within(costs: np.ndarray, limit: float) -> dict[int, int]:
    """Rows with their columns, none of either twice, at the least cost."""
    pairs = zip(*linear_sum_assignment(np.minimum(costs, limit)), strict=True)
    return {int(row): int(column) for row, column in pairs if costs[row, column] < limit}


def _corners(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])

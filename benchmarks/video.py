"""`predict_video` on every frame, decoding included, beside the defaults of the fer package."""

import warnings
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2

import fer_tf
from benchmarks.measure import clips, faster, in_turns, overlap, peer_process, require, stopwatch

NO_BOX = (0, 0, 0, 0)


def rows(data: Path) -> Iterator[list[str]]:
    recognizer = fer_tf.load()

    def ours(paths: list[Path]) -> dict[tuple, tuple]:
        return {(path, face.frame): face.box for path in paths for face in recognizer.predict_video(path)}

    with peer_process() as peer:
        for name, paths in clips(data).items():
            found, theirs = ours(paths), peer(_package, paths)
            agreed = sum(any(overlap(found.get(frame, NO_BOX), box) > 0.5 for box in theirs[frame]) for frame in theirs)
            quality = f"the same face in {agreed} of {len(theirs)} frames"
            require(agreed == sum(map(bool, theirs.values())), quality)
            both = in_turns(partial(stopwatch, ours, paths), partial(peer, stopwatch, _package, paths), rounds=7)
            ours_s, theirs_s = (each / len(theirs) for each in both)
            yield faster(f"`predict_video`, a {name} frame", "fer", ours_s, theirs_s, quality)


def _package(paths: list[Path]) -> dict[tuple, list]:
    """The boxes in each frame."""

    def answers(path: Path) -> Iterator[list]:
        video = cv2.VideoCapture(str(path))
        while (bgr := video.read()[1]) is not None:
            yield [face["box"] for face in _detector().detect_emotions(bgr)]

    return {(path, frame): boxes for path in paths for frame, boxes in enumerate(answers(path))}


@cache
def _detector() -> Any:
    from fer.fer import FER

    warnings.simplefilter("ignore")  # Its own deprecations.
    return FER()

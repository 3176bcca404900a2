"""`detect_faces` beside the mtcnn package, with the same thresholds and smallest face."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, repeat
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from benchmarks.measure import faster, in_turns, overlap, peer_process, photos, require, stopwatch
from fer_tf.media import read_image
from fer_tf.vision import detect_faces
from fer_tf.vision.detection import O_THRESHOLD

MAX_SIDE = 640  # Of the photos whose sizes have been met before.


def rows(data: Path) -> Iterator[list[str]]:
    images = [read_image(path) for path in photos(data)]
    small = [np.array(ImageOps.contain(Image.fromarray(rgb), (min(MAX_SIDE, max(rgb.shape)),) * 2)) for rgb in images]
    with peer_process() as peer:
        yield _row(f"a photo of up to {MAX_SIDE} px, of a size met before", small, repeat, peer)
        yield _row("a photo of a new size", images, _trimmed, peer)


def _row(work: str, images: list[np.ndarray], rounds: Callable, peer: Callable) -> list[str]:
    ours, theirs = _ours(images), peer(_package, images)
    ours_next, theirs_next = (partial(next, rounds(images)) for _ in range(2))
    ours_s, theirs_s = in_turns(lambda: stopwatch(_ours, ours_next()), lambda: peer(stopwatch, _package, theirs_next()))
    same = sum(any(overlap(a, b) > 0.7 for b in own) for own, other in zip(ours, theirs, strict=True) for a in other)
    quality = f"{sum(map(len, ours))} faces, with {same} of its {sum(map(len, theirs))}"
    require(same == sum(map(len, theirs)), quality)  # The `faces` benchmark counts false ones.
    return faster(f"`detect_faces`, {work}", "mtcnn", ours_s / len(images), theirs_s / len(images), quality)


def _trimmed(images: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """A little smaller each time: a size that was seen before would hide the cost of compiling for it."""
    for percent in count(4, 4):
        yield [rgb[len(rgb) * percent // 100 :, rgb.shape[1] * percent // 100 :].copy() for rgb in images]


def _ours(images: list[np.ndarray]) -> list:
    return [detect_faces(rgb).boxes for rgb in images]


def _package(images: list[np.ndarray]) -> list:
    return [[face["box"] for face in mtcnn().detect_faces(rgb, threshold_onet=O_THRESHOLD)] for rgb in images]


@cache
def mtcnn() -> Any:
    from mtcnn import MTCNN

    return MTCNN()

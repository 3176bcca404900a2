"""`detect_faces` beside the mtcnn package, with the same thresholds and smallest face."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import faster, in_turns, overlap, peer_process, photos, require, stopwatch
from fer_tf.media import read_image
from fer_tf.vision import detect_faces
from fer_tf.vision.detection import O_THRESHOLD


def rows(data: Path) -> Iterator[list[str]]:
    images = [read_image(path) for path in photos(data)]
    ours_next, theirs_next = (partial(next, _trimmed(images)) for _ in range(2))
    with peer_process() as peer:
        ours, theirs = _ours(images), peer(_package, images)
        ours_s, theirs_s = in_turns(
            lambda: stopwatch(_ours, ours_next()), lambda: peer(stopwatch, _package, theirs_next())
        )
    same = sum(any(overlap(a, b) > 0.7 for b in own) for own, other in zip(ours, theirs, strict=True) for a in other)
    quality = f"{sum(map(len, ours))} faces, with {same} of its {sum(map(len, theirs))}"
    require(same == sum(map(len, ours)) == sum(map(len, theirs)), quality)
    yield faster(
        "`detect_faces`, a photo of a new size", "mtcnn", ours_s / len(images), theirs_s / len(images), quality
    )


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

"""Where a prediction's time goes: each stage by itself, in processor time over all cores."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import fer_tf
from benchmarks.measure import clips, ms, photos
from fer_tf.inference.recognizer import Recognizer
from fer_tf.inference.stream import score_in_batches
from fer_tf.media import open_clip
from fer_tf.vision.follower import follower

COLUMNS = ["input", "decoding, core-ms", "finding and following faces", "the `default` network", "all"]


def rows(data: Path) -> Iterator[list[str]]:
    recognizer = fer_tf.load()
    inputs = {f"a {name} frame": paths for name, paths in clips(data).items()}
    inputs |= {"a FairFace photo": sorted(data.glob("fairface/**/*.jpg"))[:64], "one of `photos/`": photos(data)}
    for name, paths in inputs.items():
        stages = _stages(paths, recognizer)
        yield [name, *map(ms, [*stages, stages.sum()])]


def _stages(paths: list[Path], recognizer: Recognizer) -> np.ndarray:
    follow = follower(recognizer.record.config.preprocess, False).follow
    decoding, pictures = _spent(lambda: [[(frame.time_s, frame.rgb()) for frame in open_clip(path)] for path in paths])
    finding, faces = _spent(lambda: [face for clip in pictures for _, seen in follow(clip) for face in seen.faces])
    scoring, _ = _spent(lambda: score_in_batches(recognizer.scorer, faces))
    return np.array([decoding, finding, scoring]) / sum(map(len, pictures))


def _spent(work: Callable[[], list]) -> tuple[float, list]:
    """The second time, since the first pays for tracing."""
    work()
    start, result = time.process_time(), work()
    return time.process_time() - start, result

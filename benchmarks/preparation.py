"""Filling the cache, beside the usual script of mtcnn, OpenCV and NumPy."""

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import cv2
import numpy as np

from benchmarks.detection import mtcnn
from benchmarks.measure import clips, faster, peer_process, require, stopwatch, timed
from fer_tf.config import Preprocess
from fer_tf.datasets import Sample
from fer_tf.media import read_video
from fer_tf.methods.resolving import resolve
from fer_tf.pipelines.cache import cache_folder
from fer_tf.pipelines.items import look_up
from fer_tf.pipelines.prepare import fill
from fer_tf.vision.follower import resample


def rows(data: Path) -> Iterator[list[str]]:
    paths = list(chain(*clips(data).values()))
    with peer_process() as peer:
        peer(_warm_up, paths[0])
        for preset in ("paper", "compact"):
            settings = resolve({"dataset": "none", "preset": preset}).preprocess
            first_s, frames = timed(partial(_ours, paths, settings))
            # The script is slow, so it takes one clip a turn, and we take them all.
            turns = [
                (stopwatch(_ours, paths, settings), *peer(timed, partial(_usual_script, path, settings)))
                for path in paths
            ]
            ours_s, theirs_s, their_frames = np.transpose(turns)
            quality, each_s = (
                f"a face in {frames} frames, against {their_frames.sum():.0f}",
                theirs_s.sum() / their_frames.sum(),
            )
            require(frames >= their_frames.sum(), quality)
            for work, duration in {
                f"`prepare`, `{preset}`, a frame": ours_s.mean(),
                "the same, with compiling": first_s,
            }.items():
                yield faster(work, "mtcnn, OpenCV and NumPy", duration / frames, each_s, quality)


def _ours(paths: list[Path], settings: Preprocess) -> int:
    shutil.rmtree(cache_folder(settings), ignore_errors=True)
    items = look_up([Sample(path.name, path, "any") for path in paths], settings)
    fill(items, settings, progress=False)
    return sum(item.frames for item in items)


def _warm_up(path: Path) -> None:
    mtcnn().detect_faces(next(read_video(path)).rgb())


def _usual_script(path: Path, settings: Preprocess) -> int:
    solver, crops = cv2.optflow.DualTVL1OpticalFlow_create(), []
    for rgb in (frame.rgb() for frame in resample(read_video(path), settings.fps)):
        for x, y, width, height in [face["box"] for face in mtcnn().detect_faces(rgb)][:1]:
            grey = cv2.cvtColor(rgb[y : y + height, x : x + width], cv2.COLOR_RGB2GRAY)
            crops.append(cv2.resize(grey, (settings.size,) * 2))
    flows = [solver.calc(first, second, None) for first, second in pairwise(crops)]
    return len(list(zip(map(_lighting, crops), [*flows, None], strict=True)))


def _lighting(grey: np.ndarray) -> np.ndarray:
    image = (grey / np.float32(255)) ** 0.2
    image = cv2.GaussianBlur(image, (0, 0), 1) - cv2.GaussianBlur(image, (0, 0), 2)
    image /= np.mean(np.abs(image) ** 0.1) ** 10
    image /= np.mean(np.minimum(np.abs(image), 10) ** 0.1) ** 10
    return 10 * np.tanh(image / 10)

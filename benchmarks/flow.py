"""TV-L1 beside OpenCV's DualTVL1 at 224x224, on real faces moved by known synthetic fields."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import faster, in_turns, photos, require, seconds, stopwatch
from fer_tf.media import read_image
from fer_tf.vision import detect_faces, tvl1_flow
from fer_tf.vision.flow import LARGE_ITERATIONS

SIZE, PAIRS, BORDER = 224, 16, 12
REACHES = (1.5, 4.0, 10.0)  # The longest vector, in pixels.
# Our five halving levels and our iterations. OpenCV has one count of warps for all levels, so it gets our least.
LEAN = {
    "nscales": 5,
    "scaleStep": 0.5,
    "warps": 1,
    "innnerIterations": LARGE_ITERATIONS,
    "outerIterations": 1,
    "medianFiltering": 1,
}


def faces_in(paths: list[Path]) -> list[np.ndarray]:
    faces = []
    for rgb in map(read_image, paths):
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        for x, y, width, height in detect_faces(rgb).boxes:
            square = cv2.getRectSubPix(grey, (int(height),) * 2, (x + width / 2, y + height / 2))
            faces.append(cv2.resize(square, (SIZE, SIZE), interpolation=cv2.INTER_AREA).astype(np.float32))
    return faces


def moved_pair(face: np.ndarray, reach: float, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Two noisy 8-bit frames and the true flow: a head shift plus a smooth local deformation."""
    local = cv2.resize(rng.normal(size=(6, 6, 2)), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
    flow = (local + rng.normal(size=2)).astype(np.float32)
    flow *= reach / np.linalg.norm(flow, axis=-1).max()
    grid = np.dstack(np.meshgrid(np.arange(SIZE), np.arange(SIZE))).astype(np.float32)
    first = cv2.remap(face, grid + flow, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    frames = [np.clip(x + rng.normal(0, 1, x.shape), 0, 255).round().astype(np.uint8) for x in (first, face)]
    return *frames, flow


def opencv_flow(first: np.ndarray, second: np.ndarray, **settings: float) -> np.ndarray:
    solver = cv2.optflow.DualTVL1OpticalFlow_create(**settings)
    return np.stack([solver.calc(a, b, None) for a, b in zip(first, second, strict=True)])


def error(flow: np.ndarray, truth: np.ndarray) -> float:
    """The mean endpoint error away from the border."""
    return np.linalg.norm(flow - truth, axis=-1)[:, BORDER:-BORDER, BORDER:-BORDER].mean()


def rows(data: Path) -> Iterator[list[str]]:
    faces, rng = faces_in(photos(data)), np.random.default_rng(0)
    for reach in REACHES:
        pairs = [moved_pair(faces[index % len(faces)], reach, rng) for index in range(PAIRS)]
        first, second, truth = (np.stack(part) for part in zip(*pairs, strict=True))
        ours = tvl1_flow(first, second).numpy()
        for beside, settings in {"OpenCV's defaults": {}, "OpenCV, same iterations": LEAN}.items():
            solve = partial(opencv_flow, first, second, **settings)
            theirs, our_clock = solve(), partial(seconds, partial(tvl1_flow, first, second), 7)
            ours_s, theirs_s = in_turns(our_clock, partial(stopwatch, solve))
            quality = f"error {error(ours, truth):.3f} px, against {error(theirs, truth):.3f}"
            require(settings is LEAN or error(ours, truth) <= 1.05 * error(theirs, truth), quality)
            yield faster(f"TV-L1, a pair, motion to {reach:g} px", beside, ours_s / PAIRS, theirs_s / PAIRS, quality)

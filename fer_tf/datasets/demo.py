"""A small synthetic set of real video files, made by deforming the public-domain portrait in matplotlib."""

from itertools import product
from pathlib import Path

import numpy as np

from fer_tf.datasets.sample import Dataset, Sample
from fer_tf.files import atomic, cache_root
from fer_tf.media import read_image, write_video

VERSION = 1  # Raise it when the clips change, so that they are made again.
SUBJECTS, TAKES, FRAMES, FPS, SIDE = 10, 2, 10, 6, 160
TERMS = "Synthetic, from a public-domain US Navy portrait of Grace Hopper"
NOTE = "The demo data is synthetic: one portrait, deformed. Its figures say nothing about real faces."

# In the portrait's pixels. Each pull moves the skin about a point, and is mirrored on the face's other side.
MIDLINE, CENTRE_Y, VIEW = 265, 215, 400
INNER_BROW, OUTER_BROW, CHEEK, LIP_CORNER, UPPER_LIP, JAW = (
    (20, 172),
    (52, 170),
    (42, 232),
    (33, 278),
    (8, 266),
    (8, 304),
)
PULLS = {
    "neutral": [],
    "happiness": [(LIP_CORNER, (12, -14)), (CHEEK, (2, -7))],
    "sadness": [(LIP_CORNER, (0, 14)), (INNER_BROW, (0, -10))],
    "surprise": [(JAW, (0, 10)), (INNER_BROW, (0, -9)), (OUTER_BROW, (0, -11)), (LIP_CORNER, (-6, 3))],
    "anger": [(INNER_BROW, (-7, 12)), (LIP_CORNER, (-8, 0)), (JAW, (0, -4))],
    "disgust": [(UPPER_LIP, (0, -8)), (CHEEK, (-5, -9)), (OUTER_BROW, (0, 7))],
}


def read() -> Dataset:
    folder = cache_root() / f"demo-{VERSION}"
    samples = []
    for subject, label, take in product(range(SUBJECTS), PULLS, range(TAKES)):
        source = f"subject{subject:02}/{label}{take}.mp4"
        if not (folder / source).exists():
            with atomic(folder / source) as draft:
                write_video(draft, synthetic_clip(subject, label, take), FPS)
        samples.append(Sample(source, folder / source, label, f"{subject:02}"))
    return Dataset("demo", TERMS, samples, notes=[NOTE])


def portrait() -> np.ndarray:
    from matplotlib import get_data_path

    return read_image(Path(get_data_path(), "sample_data", "grace_hopper.jpg"))


def synthetic_clip(subject: int, label: str, take: int = 0, frames: int = FRAMES) -> list[np.ndarray]:
    """RGB frames in which an expression grows. Face shape and tint follow the subject; head movement, the take."""
    import cv2

    person, moment = np.random.default_rng(subject), np.random.default_rng([subject, take, *label.encode()])
    offsets = np.dstack(np.meshgrid(*[np.linspace(-VIEW / 2, VIEW / 2, SIDE)] * 2))
    shape = cv2.resize(person.normal(0, 4, (5, 5, 2)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    proportions = person.uniform(0.92, 1.08, 2) * [person.choice([-1, 1]), 1]
    points = offsets * proportions + shape
    picture = cv2.GaussianBlur(portrait(), (0, 0), 1) * person.uniform(0.75, 1.1, 3).astype(np.float32)
    expression = _expression(np.add(points, [0, CENTRE_Y]), label) * moment.uniform(0.8, 1.2)
    drift, tilt = moment.normal(0, 6, 2), moment.normal(0, 0.05)
    clip = []
    for progress in np.linspace(0, 1, frames):
        source = points - expression * (0.3 + 0.7 * progress) + [MIDLINE, CENTRE_Y]
        frame = cv2.remap(picture, source.astype(np.float32), None, cv2.INTER_LINEAR)
        head = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), np.degrees(tilt * progress), 1)
        head = head + np.outer(drift * progress, [0, 0, 1])
        frame = cv2.warpAffine(frame, head, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        clip.append(np.clip(frame, 0, 255).astype(np.uint8))
    return clip


def _expression(points: np.ndarray, label: str) -> np.ndarray:
    """How far the skin at each point moves; x counts from the midline."""
    field = np.zeros_like(points)
    for (place, pull), side in product(PULLS[label], ([1, 1], [-1, 1])):
        distance = np.linalg.norm(points - np.multiply(place, side), axis=-1, keepdims=True)
        field += np.exp(-((distance / 24) ** 2)) * np.multiply(pull, side)
    return field

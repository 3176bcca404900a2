"""Open a data set for a run, and tell whether its pictures are faces already."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from fer_tf.datasets import Dataset, Sample, is_own, open_dataset
from fer_tf.errors import UnreadableMedia
from fer_tf.media import is_image, read_image
from fer_tf.media.images import open_image
from fer_tf.vision import detect_faces
from fer_tf.vision.alignment import fit_poses

MOST_OBLONG = 1.25
TINY = 64  # Pixels. A scene of this size shows no expression, so it can only be a face.
PROBES = 24
FILLED = 0.9  # Of the picture's side, by the aligned crop: aligning would then cut nothing away.
RECOGNISED = "The pictures are faces already, so none is searched for. If they are not, add --no-cropped."


def open_data(name: str, data_dir: str | Path | None, columns: str, cropped: bool | None) -> tuple[Dataset, bool]:
    """The data set, and `cropped`, which is judged from a user's pictures if it is None."""
    data = open_dataset(name, data_dir, columns)
    if cropped is None and (cropped := is_own(name) and are_faces(data.samples)):
        data = replace(data, notes=[*data.notes, RECOGNISED])
    if cropped:
        samples, references = ([replace(s, cropped=True) for s in each] for each in (data.samples, data.references))
        data = replace(data, samples=samples, references=references)
    return data, bool(cropped)


def are_faces(samples: Sequence[Sample]) -> bool:
    """All are photos and about square, and either tiny or filled by their faces."""
    sides = {}
    for sample in samples:
        if not (isinstance(sample.media, Path) and is_image(sample.media)):
            return False
        with suppress(UnreadableMedia), open_image(sample.media) as image:
            if max(image.size) > MOST_OBLONG * min(image.size):
                return False
            sides[sample.media] = min(image.size)
    if not (larger := [path for path, side in sides.items() if side > TINY]):
        return bool(sides)
    fills = [fill for path in larger[:: len(larger) // PROBES + 1] if (fill := _fill(path))]
    return bool(fills and np.quantile(fills, 0.1) > FILLED)


def _fill(path: Path) -> float | None:
    with suppress(UnreadableMedia):
        found = detect_faces(rgb := read_image(path))
        if len(found.boxes):
            return float(np.linalg.norm(fit_poses(found.landmarks[:1])[0, :2])) / min(rgb.shape[:2])
    return None

"""Whether a folder of numbered images is one clip or so many photos."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fer_tf.errors import UnreadableMedia
from fer_tf.media import FrameFolder, is_image, read_image
from fer_tf.media.thumbnails import thumbnail

CAMERA_NAME = re.compile(r"(IMG|PXL|_?DSC[NF]?|_MG|DCIM|MVIMG|GOPR)[_-]?E?\d{4}.*")  # Capitals, as no extractor writes.
PAIRS = 5
SAME_TONES, SAME_EDGES = 0.975, 0.8  # Cosines. Different people in one photo booth stay under both.


def are_frames(files: Sequence[Path]) -> bool:
    """Images whose names differ only in their numbers, and of which each looks much like the one before."""
    patterns = {re.sub(r"\d+", "0", path.stem.casefold()) for path in files}
    if len(files) < 2 or len(patterns) > 1 or not all(map(is_image, files)) or CAMERA_NAME.fullmatch(files[0].stem):
        return False
    ordered = FrameFolder(files[0].parent, 1).files()
    places = np.unique(np.linspace(0, len(ordered) - 2, PAIRS).astype(int))
    try:
        return bool(np.mean([_follows(ordered[n], ordered[n + 1]) for n in places]) >= 0.5)
    except UnreadableMedia:  # Preprocessing will list it.
        return True


def _follows(*pair: Path) -> bool:
    """Movement keeps the tones in the middle, and a change of light keeps the edges. Another person keeps neither."""
    first, second = (thumbnail(read_image(path)).astype(np.float32) for path in pair)
    return _tones(first) @ _tones(second) > SAME_TONES or _edges(first) @ _edges(second) > SAME_EDGES


def _tones(picture: np.ndarray) -> np.ndarray:
    middle = picture[6:-6, 6:-6]
    return np.sqrt(np.histogram(middle, 16, (0, 256))[0] / middle.size)


def _edges(picture: np.ndarray) -> np.ndarray:
    slopes = np.concatenate([np.diff(picture, axis=axis).ravel() for axis in (0, 1)])
    return slopes / (np.linalg.norm(slopes) + 1)

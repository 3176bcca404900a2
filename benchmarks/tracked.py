"""The main face of each RAVDESS clip and London photo, tracked once and kept in the cache, for any model to score."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.config import Preprocess
from fer_tf.files import cache_root
from fer_tf.media import open_clip
from fer_tf.vision.clip import PREPROCESSING
from fer_tf.vision.follower import Sightings, follower

EMOTIONS = ("neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise")
TUNING, REPORTING = range(1, 11), range(11, 21)  # RAVDESS actors.


class Take(NamedTuple):
    path: Path
    label: str
    track: Sightings  # Of NumPy arrays, which are empty where no face was found.


def takes_of(data: Path, actor: int, settings: Preprocess) -> list[Take]:
    """An actor's clips, a neutral one first. Calm is left out, since few models know it."""
    labels = {path: label_of(path) for path in clips_of(data, actor)}
    return list(map(Take, labels, labels.values(), main_tracks(labels, settings)))


def clips_of(data: Path, actor: int) -> list[Path]:
    return [path for path in sorted(data.glob(f"ravdess/Actor_{actor:02}/*.mp4")) if label_of(path) != "calm"]


def label_of(clip: Path) -> str:
    return EMOTIONS[int(clip.stem.split("-")[2]) - 1]


def main_tracks(paths: Iterable[Path], settings: Preprocess) -> list[Sightings]:
    paths = list(paths)
    key = hashlib.sha256(repr((paths, settings, PREPROCESSING.version)).encode()).hexdigest()[:24]
    stored = cache_root() / "benchmarks" / f"{key}.npz"
    if not stored.exists():
        clips = (follower(settings, False).whole_clip(open_clip(path)) for path in paths)
        tracks = [everyone.main_track() if len(everyone.ids) else everyone for everyone in clips]
        write_arrays(stored, Sightings.join(tracks)._asdict() | {"lengths": [len(track.ids) for track in tracks]})
    arrays = read_arrays(stored)
    cuts = np.cumsum(arrays["lengths"])[:-1]
    return list(map(Sightings, *(np.split(arrays[name], cuts) for name in Sightings._fields)))

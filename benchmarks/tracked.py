"""What the benchmarks of references and of `analyze` share: RAVDESS's faces, tracked once and cached, and a table."""

import argparse
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fer_tf
from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.config import Preprocess
from fer_tf.files import cache_root
from fer_tf.inference.recognizer import Recognizer
from fer_tf.media import open_clip
from fer_tf.vision.clip import PREPROCESSING
from fer_tf.vision.follower import Sightings, follower

EMOTIONS = ("neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise")
TUNING, REPORTING = range(1, 11), range(11, 21)  # RAVDESS actors.
FPS = 3  # Of the reduced RAVDESS.


class Take(NamedTuple):
    label: str
    track: Sightings  # Of NumPy arrays.


def print_table(rows: Callable[[Recognizer, Path], Iterable[tuple]], description: str | None, *columns: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    print(f"| data | measure | {' | '.join(columns)} |\n|" + " --- |" * (2 + len(columns)))
    for row in rows(fer_tf.load(args.model), args.data.resolve()):
        print("|", *(f"{cell:.1%} |" if isinstance(cell, float) else f"{cell} |" for cell in row), flush=True)


def takes_of(data: Path, actor: int, settings: Preprocess) -> list[Take]:
    """An actor's clips, the neutral ones first."""
    paths = clips_of(data, actor)
    return list(map(Take, map(_label, paths), main_tracks(paths, settings), strict=True))


def clips_of(data: Path, actor: int) -> list[Path]:
    """Calm is left out, since few models know it."""
    return [path for path in sorted(data.glob(f"ravdess/Actor_{actor:02}/*.mp4")) if _label(path) != "calm"]


def main_tracks(paths: list[Path], settings: Preprocess) -> list[Sightings]:
    def tracked() -> dict[str, Any]:
        tracks = [follower(settings, False).whole_clip(open_clip(path)).main_track() for path in paths]
        return Sightings.join(tracks)._asdict() | {"lengths": [len(track.ids) for track in tracks]}

    arrays = stored_as((paths, settings), tracked)
    cuts = np.cumsum(arrays["lengths"])[:-1]
    return list(map(Sightings, *(np.split(arrays[name], cuts) for name in Sightings._fields), strict=True))


def stored_as(key: tuple, make: Callable[[], dict[str, Any]]) -> dict[str, np.ndarray]:
    name = hashlib.sha256(repr((*key, PREPROCESSING.version)).encode()).hexdigest()[:24]
    if not (path := cache_root() / "benchmarks" / f"{name}.npz").exists():
        write_arrays(path, make())
    return read_arrays(path)


def _label(clip: Path) -> str:
    return EMOTIONS[int(clip.stem.split("-")[2]) - 1]

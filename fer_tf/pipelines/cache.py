"""One TFRecord file a clip, named by the clip's content, in a folder named by the settings."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.config import Preprocess
from fer_tf.files import atomic, cache_root
from fer_tf.media.thumbnails import SIDE
from fer_tf.vision.clip import PREPROCESSING, Clip, clip_spec

LAYOUT = 2  # Of a record. With another, a cache is filled anew.


@dataclass(frozen=True, slots=True)
class Outcome:
    status: str  # "ok", "no_face" or "unreadable"
    frames: int = 0
    reason: str = ""
    fingerprint: bytes = b""
    side: int = 0  # The shorter one of the pictures as they came.


class Look(NamedTuple):
    """What tells copies, and people, apart."""

    thumbnails: np.ndarray  # uint8 [N, S, S]
    appearance: np.ndarray  # The main face's mean.


def cache_folder(settings: Preprocess) -> Path:
    key = hashlib.sha256(repr((PREPROCESSING.version, LAYOUT, settings)).encode()).hexdigest()[:16]
    return cache_root().absolute() / "clips" / key


def encode(outcome: Outcome, arrays: dict[str, bytes]) -> bytes:
    values = {"status": outcome.status, "frames": str(outcome.frames), "reason": outcome.reason}
    values |= {"fingerprint": outcome.fingerprint.hex(), "side": str(outcome.side)}
    example = tf.train.Example()
    for name, value in ({name: text.encode() for name, text in values.items()} | arrays).items():
        example.features.feature[name].bytes_list.value.append(value)
    return example.SerializeToString()


def outcome_of(record: bytes) -> Outcome:
    parts = _parts(record, "status", "frames", "reason", "fingerprint", "side")
    status, frames, reason, fingerprint, side = (part.decode() for part in parts)
    return Outcome(status, int(frames), reason, bytes.fromhex(fingerprint), int(side))


def read_looks(paths: Sequence[str]) -> Iterator[Look]:
    for record in tf.data.TFRecordDataset(tf.constant(paths, tf.string), buffer_size=0).as_numpy_iterator():
        thumbnails, appearance = (np.frombuffer(part, np.uint8) for part in _parts(record, *Look._fields))
        yield Look(thumbnails.reshape(-1, SIDE, SIDE), appearance)


def _parts(record: bytes, *names: str) -> list[bytes]:
    features = tf.train.Example.FromString(record).features.feature
    return [features[name].bytes_list.value[0] for name in names]


def write(path: Path, record: bytes) -> None:
    with atomic(path) as draft, tf.io.TFRecordWriter(str(draft)) as writer:
        writer.write(record)


def read_outcomes(paths: Sequence[str]) -> Iterator[tuple[str, Outcome]]:
    """Those of the files that are there and pass their checksum. The others have to be made again."""
    present = tf.constant([path for path in paths if Path(path).exists()], tf.string)

    def read(path: tf.Tensor) -> tf.data.Dataset:
        return tf.data.Dataset.zip(tf.data.Dataset.from_tensors(path), tf.data.TFRecordDataset(path, buffer_size=0))

    for path, record in tf.data.Dataset.from_tensor_slices(present).flat_map(read).ignore_errors().as_numpy_iterator():
        yield path.decode(), outcome_of(record)


def read_clips(paths: tf.data.Dataset, settings: Preprocess) -> tf.data.Dataset:
    """One clip for each path, in order."""
    spec = clip_spec(settings)

    def decode(record: tf.Tensor) -> Clip:
        raw = tf.io.parse_single_example(record, dict.fromkeys(spec, tf.io.FixedLenFeature([], tf.string)))
        return {
            name: tf.reshape(tf.io.decode_raw(raw[name], part.dtype), [-1, *part.shape[1:]])
            for name, part in spec.items()
        }

    return tf.data.TFRecordDataset(paths, buffer_size=0).map(decode)

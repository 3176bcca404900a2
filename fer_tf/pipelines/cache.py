"""One TFRecord file a clip, named by the clip's content, in a folder named by the settings."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import tensorflow as tf

from fer_tf.config import Preprocess
from fer_tf.files import atomic, cache_root
from fer_tf.vision.clip import PREPROCESSING, Clip, clip_spec


@dataclass(frozen=True, slots=True)
class Outcome:
    status: str  # "ok", "no_face" or "unreadable"
    frames: int = 0
    reason: str = ""


def cache_folder(settings: Preprocess) -> Path:
    key = hashlib.sha256(repr((PREPROCESSING.version, settings)).encode()).hexdigest()[:16]
    return cache_root().absolute() / "clips" / key


def encode(outcome: Outcome, arrays: dict[str, bytes]) -> bytes:
    values = {"status": outcome.status, "frames": str(outcome.frames), "reason": outcome.reason}
    example = tf.train.Example()
    for name, value in ({name: text.encode() for name, text in values.items()} | arrays).items():
        example.features.feature[name].bytes_list.value.append(value)
    return example.SerializeToString()


def outcome_of(record: bytes) -> Outcome:
    features = tf.train.Example.FromString(record).features.feature
    status, frames, reason = (features[name].bytes_list.value[0] for name in ("status", "frames", "reason"))
    return Outcome(status.decode(), int(frames), reason.decode())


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

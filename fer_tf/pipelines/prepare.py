"""Fill the cache: decode, track, align, light and compute flow, for many clips at a time."""

import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import tensorflow as tf
from tqdm import tqdm

from fer_tf.config import Preprocess
from fer_tf.datasets import Sample
from fer_tf.errors import UnreadableMedia
from fer_tf.files import sweep
from fer_tf.media import digest, read_frames
from fer_tf.pipelines import cache
from fer_tf.pipelines.cache import Outcome
from fer_tf.threads import side_by_side
from fer_tf.vision.clip import Clip, clip_spec, describe, growing_array
from fer_tf.vision.follower import Sightings, follower, sightings_spec
from fer_tf.vision.threads import unsplit

CHUNK = 64  # Frames described at a time, which bounds the memory that a long clip takes.


@dataclass(slots=True, eq=False)
class Prepared:
    """A sample and its place in the cache."""

    sample: Sample
    digest: str
    path: str
    outcome: Outcome | None  # None until it has been preprocessed.

    @property
    def status(self) -> str:
        return self.outcome.status if self.outcome else "pending"

    @property
    def frames(self) -> int:
        return self.outcome.frames if self.outcome else 0


def look_up(samples: Sequence[Sample], settings: Preprocess) -> list[Prepared]:
    """Find what the cache already holds. Nothing is decoded."""
    folder = cache.cache_folder(settings)
    items = [
        _locate(sample, folder)
        for sample in tqdm(samples, "Fingerprinting", unit="clip", delay=3, leave=False, disable=None)
    ]
    refresh(items)
    return items


def refresh(items: Sequence[Prepared]) -> None:
    """Set the outcomes of the pending items that the cache holds by now."""
    known = dict(cache.read_outcomes([item.path for item in items if item.outcome is None]))
    for item in items:
        item.outcome = item.outcome or known.get(item.path)


def fill(items: Sequence[Prepared], settings: Preprocess, progress: bool = True) -> None:
    """Preprocess the items that are pending, and set their outcomes."""
    pending = [item for item in items if item.outcome is None]
    if not pending:
        return
    sweep(cache.cache_folder(settings), spare_s=3600)  # Another run may be filling it.
    # These are made and cached here, before threads race to do so.
    _clip_maker(settings)
    for cropped in {item.sample.cropped for item in pending}:
        unsplit(follower(settings, cropped).step)

    def work(item: Prepared) -> None:
        record = _record(item.sample, settings)
        cache.write(Path(item.path), record)
        item.outcome = cache.outcome_of(record)

    with closing(side_by_side(work, pending)) as done:
        for _ in tqdm(done, "Preprocessing", len(pending), unit="clip", smoothing=0.05, disable=not progress or None):
            pass


def usable(items: Sequence[Prepared]) -> list[Prepared]:
    return [item for item in items if item.status == "ok"]


def _locate(sample: Sample, folder: Path) -> Prepared:
    try:
        key = digest(sample.media)
    except OSError as error:  # Not cached, because the next run may be allowed to read it.
        unique = hashlib.sha256(os.fsencode(sample.source)).hexdigest()
        return Prepared(sample, unique, "", Outcome("unreadable", reason=str(error.strerror)))
    return Prepared(sample, key, str(folder / f"{key}{'-cropped' * sample.cropped}.tfrecord"), None)


def _record(sample: Sample, settings: Preprocess) -> bytes:
    try:
        everyone = follower(settings, sample.cropped).whole_clip(read_frames(sample.media))
    except UnreadableMedia as error:
        return cache.encode(Outcome("unreadable", reason=str(error)), {})
    if not len(everyone.ids):
        return cache.encode(Outcome("no_face", reason="no face was found"), {})
    clip = {name: part.numpy() for name, part in _clip_maker(settings)(*everyone).items()}
    return cache.encode(Outcome("ok", len(clip["face"])), {name: part.tobytes() for name, part in clip.items()})


@functools.cache
def _clip_maker(settings: Preprocess) -> Callable[..., Clip]:
    def make(*seen: tf.Tensor) -> Clip:
        track = Sightings(*seen).main_track()
        length = tf.size(track.ids)

        def add_chunk(index: tf.Tensor, parts: dict[str, tf.TensorArray]) -> tuple:
            frames = tf.range(index * CHUNK, tf.minimum((index + 1) * CHUNK, length))
            chunk = describe(track.faces, track.times, frames, settings, compiled=True)
            return index + 1, {name: parts[name].write(index, chunk[name]) for name in parts}

        empty = {name: growing_array(spec) for name, spec in clip_spec(settings).items()}
        _, parts = tf.while_loop(lambda index, _: index * CHUNK < length, add_chunk, (0, empty), parallel_iterations=1)
        return {name: part.concat() for name, part in parts.items()}

    return tf.function(make, input_signature=sightings_spec(settings), autograph=False).get_concrete_function()

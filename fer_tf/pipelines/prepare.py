"""Fill the cache: decode, track, align, light and compute flow, for many clips at a time."""

import functools
import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from fer_tf.config import Preprocess
from fer_tf.datasets.summary import by_reason
from fer_tf.errors import UnreadableMedia, UserError
from fer_tf.files import sweep
from fer_tf.media import Frame, Segment, read_frames, read_segments
from fer_tf.media.thumbnails import Thumbnails
from fer_tf.pipelines import cache
from fer_tf.pipelines.cache import Look, Outcome
from fer_tf.pipelines.fingerprints import fingerprint
from fer_tf.pipelines.items import Prepared, failures, refresh, usable
from fer_tf.threads import side_by_side
from fer_tf.vision.alignment import to_uint8
from fer_tf.vision.clip import Clip, clip_spec, describe, growing_array
from fer_tf.vision.flow import tvl1_flow
from fer_tf.vision.follower import Sightings, follower, sightings_spec
from fer_tf.workers import Cluster

CHUNK = 64  # Frames described at a time, which bounds the memory that a long clip takes.
TRIAL_SAMPLES = 6
ALONE = Cluster()

log = logging.getLogger(__name__)


def preprocess(items: Sequence[Prepared], settings: Preprocess, workers: Cluster = ALONE) -> None:
    """Say what it will cost, fill the cache, and say what failed. Workers share the work."""
    frames = {item: item.expected_frames(settings.fps) for item in items}
    pending = [item for item in items if item.outcome is None]
    frame_bytes = sum(math.prod(spec.shape[1:]) for spec in clip_spec(settings).values())
    log.info(
        "Cache: %s of %s samples are ready. It will hold about %s MB in %s; delete that folder to clear it.",
        *(f"{len(items) - len(pending):,}", f"{len(items):,}"),
        *(f"{math.ceil(sum(frames.values()) * frame_bytes / 1e6):,}", cache.cache_folder(settings)),
    )
    if workers.size > 1:
        pending = [item for item in items[workers.rank :: workers.size] if item.outcome is None]
        log.info("This worker preprocesses %d of the others.", len(pending))
    files = [item for item in pending if not isinstance(item.sample.media, Segment)]  # A trial would decode twice.
    if len(files) > 2 * TRIAL_SAMPLES:
        fill(files[:1], settings, progress=False)  # Pays for tracing and compiling.
        trial, start = files[1 :: len(files) // TRIAL_SAMPLES], time.perf_counter()
        fill(trial, settings, progress=False)
        pace = (time.perf_counter() - start) / sum(frames[item] for item in trial)
        log.info("Preprocessing will take %s.", roughly(pace * sum(frames[item] for item in pending)))
    fill(pending, settings)
    workers.meet()
    refresh(items)
    fill(items, settings)  # Nothing is left, unless the workers' caches are apart.
    for line in by_reason(failures(items)):
        log.warning("Could not use %s", line)
    if not usable(items):
        raise UserError(f"None of the {len(items):,} samples could be used; the reasons are listed above.")


def fill(items: Sequence[Prepared], settings: Preprocess, progress: bool = True) -> None:
    """Preprocess the items that are pending, and set their outcomes."""
    pending = [item for item in items if item.outcome is None]
    if not pending:
        return
    sweep(cache.cache_folder(settings), spare_s=3600)  # Another run may be filling it.

    bar = tqdm(desc="Preprocessing", total=len(pending), unit="clip", smoothing=0.05, disable=not progress or None)
    stopped = threading.Event()

    def work(together: Sequence[Prepared]) -> None:
        for item, frames in _with_frames(together):
            record = _record(frames, item.sample.cropped, settings)
            cache.write(Path(item.path), record)
            item.outcome = cache.outcome_of(record)
            bar.update()
            if stopped.is_set():  # Ctrl-C must not wait for the rest of a long recording.
                return

    # The graphs are made and cached here, before threads race to do so.
    _clip_maker(settings)
    with ThreadPoolExecutor(1) as thread:
        if settings.flow:  # XLA compiles it while the first faces are followed.
            thread.submit(tvl1_flow, *tf.zeros([2, 1, settings.size, settings.size]))
        for cropped in {item.sample.cropped for item in pending}:
            _ = follower(settings, cropped).local_step
        with bar, closing(side_by_side(work, _by_recording(pending))) as done:
            try:
                list(done)
            finally:
                stopped.set()


def roughly(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"roughly {seconds / length:.0f} {unit}"
    return "about a minute or less"


def _by_recording(items: Sequence[Prepared]) -> Iterable[list[Prepared]]:
    together: dict[object, list[Prepared]] = {}
    for item in items:
        media = item.sample.media
        together.setdefault(media.whole if isinstance(media, Segment) else item, []).append(item)
    return together.values()


def _with_frames(together: Sequence[Prepared]) -> Iterator[tuple[Prepared, Iterator[Frame]]]:
    segments = {item.sample.media: item for item in together if isinstance(item.sample.media, Segment)}
    if not segments:
        return ((item, read_frames(item.sample.media)) for item in together)
    return ((segments[segment], frames) for segment, frames in read_segments(list(segments)))


def _record(frames: Iterable[Frame], cropped: bool, settings: Preprocess) -> bytes:
    small = Thumbnails()
    try:
        everyone = follower(settings, cropped).whole_clip(small.watch(frames))
    except UnreadableMedia as error:
        return cache.encode(Outcome("unreadable", reason=str(error)), {})
    if not len(everyone.ids):
        return cache.encode(Outcome("no_face", reason="no face was found"), {})
    clip = {name: part.numpy() for name, part in _clip_maker(settings)(*everyone).items()}
    look = Look(np.stack(small.pictures), clip.pop("appearance"))
    outcome = Outcome("ok", len(clip["face"]), "", fingerprint(look.thumbnails), small.side)
    return cache.encode(outcome, {name: part.tobytes() for name, part in (clip | look._asdict()).items()})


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
        appearance = to_uint8(tf.reduce_mean(tf.cast(track.appearances, tf.float32), 0))
        return {name: part.concat() for name, part in parts.items()} | {"appearance": appearance}

    return tf.function(make, input_signature=sightings_spec(settings), autograph=False).get_concrete_function()

"""Samples with their places in the cache."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tqdm import tqdm

from fer_tf.config import Preprocess
from fer_tf.datasets import Sample, Skipped
from fer_tf.media import digest, timing
from fer_tf.pipelines.cache import Outcome, cache_folder, read_outcomes
from fer_tf.vision.clip import MAX_FRAMES

SHOWN = 8


@dataclass(slots=True, eq=False)
class Prepared:
    sample: Sample
    digest: str
    path: str
    outcome: Outcome | None  # None until it has been preprocessed.
    content: str = ""  # The digest, or that of the first of its near-copies once they are known.

    def __post_init__(self) -> None:
        self.content = self.content or self.digest

    @property
    def status(self) -> str:
        return self.outcome.status if self.outcome else "pending"

    @property
    def frames(self) -> int:
        return self.outcome.frames if self.outcome else 0

    @property
    def fingerprint(self) -> bytes:
        return self.outcome.fingerprint if self.outcome else b""

    @property
    def side(self) -> int:
        return self.outcome.side if self.outcome else 0

    def expected_frames(self, fps: float) -> int:
        """From the header, where it has not been preprocessed."""
        rate, seconds = (0, 0) if self.frames else timing(self.sample.media) or (0, 0)
        return self.frames or min(max(round(seconds * min(rate, fps)), 1), MAX_FRAMES)


def look_up(samples: Sequence[Sample], settings: Preprocess) -> list[Prepared]:
    """Find what the cache already holds. Nothing is decoded."""
    folder, bar = cache_folder(settings), tqdm(samples, "Fingerprinting", delay=3, leave=False, disable=None)
    of_whole = cache(digest)
    refresh(items := [_locate(sample, folder, of_whole) for sample in bar])
    return items


def refresh(items: Sequence[Prepared]) -> None:
    """Set the outcomes of the pending items that the cache holds by now."""
    known = dict(read_outcomes([item.path for item in items if item.outcome is None]))
    for item in items:
        item.outcome = item.outcome or known.get(item.path)


def usable(items: Sequence[Prepared]) -> list[Prepared]:
    return [item for item in items if item.status == "ok"]


def digest_of(items: Sequence[Prepared]) -> str:
    """Of all their content, in any order."""
    return hashlib.sha256("".join(sorted(item.digest for item in items)).encode()).hexdigest()[:24]


def failures(items: Sequence[Prepared]) -> list[Skipped]:
    failed = (item for item in items if item.status != "ok")
    return [Skipped(item.sample.source, f"{item.status}: {item.outcome.reason}") for item in failed if item.outcome]


def spread(items: Sequence[Prepared]) -> list[Prepared]:
    """A few items to show, across the classes and the subjects within them, chosen without regard to any score."""
    by_class: dict[str, list[Prepared]] = {}
    for item in items:
        by_class.setdefault(item.sample.label, []).append(item)
    groups = list(by_class.values())
    picks = (groups[n % len(groups)][n * len(groups[n % len(groups)]) // SHOWN] for n in range(SHOWN))
    return sorted(dict.fromkeys(picks), key=lambda item: item.sample.label)


def _locate(sample: Sample, folder: Path, of_whole: Callable[..., str]) -> Prepared:
    try:
        key = digest(sample.media, of_whole)
    except OSError as error:  # Not cached, because the next run may be allowed to read it.
        unique = hashlib.sha256(os.fsencode(sample.source)).hexdigest()
        return Prepared(sample, unique, "", Outcome("unreadable", reason=str(error.strerror)))
    return Prepared(sample, key, str(folder / f"{key}{'-cropped' * sample.cropped}.tfrecord"), None)

"""Tell the user what was found and what it will cost, then fill the cache."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf

from fer_tf.config import Config
from fer_tf.datasets import Sample, Skipped
from fer_tf.datasets.splits import Fold
from fer_tf.datasets.summary import by_reason, summarize
from fer_tf.errors import UserError
from fer_tf.evaluation import plots
from fer_tf.experiment.pictures import contact_sheet
from fer_tf.experiment.plan import Plan
from fer_tf.files import atomic
from fer_tf.media import timing
from fer_tf.pipelines.cache import cache_folder
from fer_tf.pipelines.prepare import Prepared, fill, look_up, refresh, usable
from fer_tf.training.cost import training_seconds
from fer_tf.training.devices import describe_devices
from fer_tf.training.workers import Cluster
from fer_tf.vision.clip import MAX_FRAMES, clip_spec
from fer_tf.vision.windows import training_count

TRIAL_SAMPLES = 6
ALONE = Cluster()

log = logging.getLogger(__name__)


def prepare(plan: Plan, sheet: Path | None = None) -> list[Prepared]:
    """Fill the cache, and write a contact sheet of crops, lighting and flow to `sheet`."""
    items = survey(plan, plan.samples)
    preprocess(items, plan.config)
    if sheet:
        with atomic(sheet) as draft:
            draft.write_bytes(plots.png(contact_sheet(usable(items), plan.config)))
    return items


def survey(plan: Plan, samples: Sequence[Sample]) -> list[Prepared]:
    log.info("\n".join(summarize(plan.dataset)))
    return look_up(samples, plan.config.preprocess)


def preprocess(items: Sequence[Prepared], config: Config, workers: Cluster = ALONE) -> None:
    settings = config.preprocess
    frames = {item: item.frames or _expected_frames(item.sample, settings.fps) for item in items}
    pending = [item for item in items if item.outcome is None]
    frame_bytes = sum(math.prod(spec.shape[1:]) for spec in clip_spec(settings).values())
    log.info(
        "Cache: %s of %s samples are ready. It will hold about %s MB in %s; delete that folder to clear it.",
        *(f"{len(items) - len(pending):,}", f"{len(items):,}"),
        *(f"{math.ceil(sum(frames.values()) * frame_bytes / 1e6):,}", cache_folder(settings)),
    )
    if workers.size > 1:
        pending = [item for item in items[workers.rank :: workers.size] if item.outcome is None]
        log.info("This worker preprocesses %d of the others.", len(pending))
    if len(pending) > 2 * TRIAL_SAMPLES:
        fill(pending[:1], settings, progress=False)  # Pays for tracing and compiling.
        trial, start = pending[1 :: len(pending) // TRIAL_SAMPLES], time.perf_counter()
        fill(trial, settings, progress=False)
        pace = (time.perf_counter() - start) / sum(frames[item] for item in trial)
        log.info("Preprocessing will take %s.", _roughly(pace * sum(frames[item] for item in pending)))
    fill(pending, settings)
    workers.meet()
    refresh(items)
    fill(items, settings)  # Nothing is left, unless the workers' caches are apart.
    for line in by_reason(failures(items)):
        log.warning("Could not use %s", line)
    if not usable(items):
        raise UserError(f"None of the {len(items):,} samples could be used; the reasons are listed above.")


def forecast_training(plan: Plan, folds: Sequence[Fold]) -> None:
    frames = [_expected_frames(sample, plan.config.preprocess.fps) for sample in plan.dataset.samples]
    counts = training_count(tf.constant(frames), plan.config).numpy()
    windows = dict(zip(plan.dataset.samples, counts.tolist(), strict=True))
    seconds = training_seconds(plan.config, sum(windows[sample] for fold in folds for sample in fold.train))
    models = "1 model" if len(folds) == 1 else f"{len(folds)} models"
    log.info(describe_devices())
    log.info("Training %s (%s, %s) will take %s.", models, plan.config.method, plan.config.preset, _roughly(seconds))
    if plan.config.preset == "paper" and not tf.config.list_logical_devices("GPU"):
        log.warning("The paper preset is slow on a CPU: --preset compact is made for one. Going on.")


def failures(items: Sequence[Prepared]) -> list[Skipped]:
    failed = (item for item in items if item.status != "ok")
    return [Skipped(item.sample.source, f"{item.status}: {item.outcome.reason}") for item in failed if item.outcome]


def _expected_frames(sample: Sample, fps: float) -> int:
    rate, seconds = timing(sample.media) or (0, 0)
    return min(max(round(seconds * min(rate, fps)), 1), MAX_FRAMES)


def _roughly(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"roughly {seconds / length:.0f} {unit}"
    return "about a minute or less"

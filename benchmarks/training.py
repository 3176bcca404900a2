"""Training steps fed from the cache, beside the same steps on one batch held in memory."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, repeat
from pathlib import Path

from benchmarks.measure import as_long, in_turns, stopwatch
from fer_tf import experiment
from fer_tf.methods.resolving import method_named
from fer_tf.pipelines.batches import training_batches
from fer_tf.pipelines.items import look_up, usable
from fer_tf.pipelines.prepare import fill
from fer_tf.training.classifier import adam, classification
from fer_tf.training.loop import distributed, make_step
from fer_tf.training.strategy import get_strategy

CLIPS, SETTLING_STEPS = 180, 5
# Each recipe's settings, and the steps in a turn.
RECIPES = {
    "two-stream, `compact`": ({}, 40),
    "two-stream, from `default`": ({"init_from": "default"}, 10),
    "two-stream, `paper`, batches of 4": ({"preset": "paper", "train": {"batch_size": 4}}, 6),
    "four-channel, `compact`": ({"method": "four-channel"}, 20),
    "static, `compact`": ({"method": "static"}, 20),
}


def rows(data: Path) -> Iterator[list[str]]:
    for name, (settings, steps) in RECIPES.items():
        ours_s, theirs_s = _step_times(experiment.plan("ravdess", data_dir=data / "ravdess", **settings), steps)
        yield as_long(f"a step from the cache, {name}", "one batch in memory", ours_s, theirs_s, "")


def _step_times(plan: experiment.Plan, steps: int) -> list[float]:
    config, classes, strategy = plan.config, plan.dataset.classes, get_strategy()
    items = look_up(plan.samples[:CLIPS], config.preprocess)
    fill(items, config.preprocess, progress=False)
    batches = training_batches(usable(items), classes, config)
    with strategy.scope():
        network = method_named(config.method).network(config, len(classes))
        objective = classification(network, adam(config.train, 1000), config)
    step, stream = make_step(objective, strategy), iter(distributed(batches.from_epoch(0), strategy))
    held = next(stream)

    def train(source: Iterator, count: int) -> list[float]:
        return [float(step(batch)["objective"]) for batch in islice(source, count)]

    def clock(source: Iterator) -> float:
        train(source, SETTLING_STEPS)  # These use up the batches that were made during the other's turn.
        return stopwatch(train, source, steps) / steps

    return in_turns(partial(clock, stream), partial(clock, repeat(held)))

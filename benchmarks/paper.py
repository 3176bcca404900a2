"""Short trials of the `paper` presets on RAVDESS, which a CPU can do in minutes."""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

import fer_tf

fer_tf.tune_process()

from benchmarks.folds import cross_validate  # noqa: E402
from fer_tf import experiment  # noqa: E402
from fer_tf.config import Schedule, merge  # noqa: E402
from fer_tf.experiment.outcome import FoldOutcome  # noqa: E402
from fer_tf.methods.two_stream import network  # noqa: E402

PIPELINE = Path(__file__).parents[1] / "pipelines/ravdess-paper.toml"
SMALL_FACES = {"preprocess": {"size": 48, "flow_bound": 3.0}, "two_stream": {"pools": 2}, "validation_share": 0}


def stability(data: str, out: Path) -> None:
    """All the published layers and filters at Adam 0.002, on small faces, with and without each aid."""
    print("| batch normalisation | first weights, times He's | warm-up | loss, by epoch | test accuracy |")
    print("| --- " * 5 + "|")
    for (norm, gain), warmup in product([(True, network.FIRST_GAIN), (True, 1), (False, 1)], (Schedule.warmup, 0.0)):
        aids = {"two_stream": {"batch_norm": norm}, "train": {"warmup": warmup, "epochs": 3}}
        plan = experiment.plan(pipeline=PIPELINE, data_dir=data, **merge(SMALL_FACES, aids))
        with patch.object(network, "FIRST_GAIN", gain):
            tested, folds = cross_validate(plan, out / f"gain {gain}, norm {norm}, warm-up {warmup}")
        losses = ", ".join(f"{epoch['loss']:.2f}" for epoch in folds["1"].outcome.facts["histories"]["classifier"])
        accuracy = np.mean(tested.answers == tested.truth)
        print(f"| {norm} | {gain:g} | {warmup} | {losses} | {accuracy:.1%} |", flush=True)


def cyclegan(data: str, out: Path) -> None:
    """The 299x299 CycleGAN on one clip of each class of one actor, two faces a step. Its report has the pictures."""
    gan = {"only": True, "epochs": 4, "batch_size": 2}
    plan = experiment.plan("ravdess", data_dir=data, method="four-channel", preset="paper", gan=gan)
    few = {(each.subject, each.label): each for each in plan.dataset.samples if each.subject in ("01", "02")}
    result = experiment.train(replace(plan, dataset=replace(plan.dataset, samples=[*few.values()])), out / "cyclegan")
    for epoch in FoldOutcome.load(result.folder / "folds/1/outcome.npz").facts["histories"]["generator"]:
        print({name: round(value, 3) for name, value in epoch.items()})
    print(result.metrics["interclass_error"], result.folder / "report.html")


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (stability, cyclegan)}
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("data", metavar="RAVDESS")
    parser.add_argument("--out", type=Path, default="runs/paper-trials")
    args = parser.parse_args()
    trials[args.trial](args.data, args.out)

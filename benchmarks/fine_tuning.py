"""Fine-tuning with the default settings on a few dozen to a few hundred samples, beside the untouched model.

DATA holds ravdess/ and fer2013/. Each subset is a sheet, as a user would write it. The FER+ pictures all come from
PublicTest, because `default` has trained on the others.
"""

import argparse
import csv
import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import fer_tf
from fer_tf.config import merge, parse_assignment
from fer_tf.datasets import Sample, open_dataset

SETS, SIZES, SEEDS = ("ravdess", "ferplus"), (50, 200, 800), (0, 1, 2)
FIRST_TEST_ACTOR, TEST_PICTURES = 15, 600


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.fine_tuning", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, default="runs/fine-tuning", help="finished runs are kept here")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for train")
    args = parser.parse_args()
    fer_tf.tune_process()
    from fer_tf import experiment
    from fer_tf.reporting.comparison import in_points

    print("| data | samples | seed | retrained | untouched, % | fine-tuned, % | change, points | on known classes |")
    print("| --- " * 8 + "|")
    samples = {name: clips(args.data) if name == "ravdess" else pictures(args.data, args.out) for name in args.sets}
    for name, size, seed in product(args.sets, args.sizes, args.seeds):
        run = args.out / "-".join([name, str(size), str(seed), *args.set])
        if not (run / "metrics.json").exists():
            sheet = write_sheet(run.with_name(f"{run.name}.csv"), subset(samples[name], size, seed))
            settings = merge({"seed": seed, "split_seed": seed}, *map(parse_assignment, args.set))
            experiment.train(experiment.plan(sheet, **settings), run, exports=None)
        metrics = json.loads((run / "metrics.json").read_text())
        start, retrained = metrics["start"], metrics.get("retrained", {}).get("official", "everything")
        scores = (f"{100 * each['accuracy']:.1f}" for each in (metrics["variants"]["starting_model"], metrics))
        gains = (in_points(start[key], "accuracy", "+") if key in start else "" for key in ("gain", "gain_on_known"))
        print(f"| {' | '.join([name, str(size), str(seed), retrained, *scores, *gains])} |", flush=True)


def clips(data: Path) -> list[Sample]:
    """Of the test actors, each take's first repetition."""
    samples = open_dataset("ravdess", data / "ravdess").samples
    sides = [replace(each, split="train" if int(each.subject) < FIRST_TEST_ACTOR else "test") for each in samples]
    return [sample for sample in sides if sample.split == "train" or sample.media.stem.split("-")[5] == "01"]


def pictures(data: Path, out: Path) -> list[Sample]:
    """As files, with the top vote alone for a label."""
    public = [sample for sample in open_dataset("ferplus", data / "fer2013").samples if sample.split == "test"]
    (out / "pictures").mkdir(parents=True, exist_ok=True)
    files = []
    for number, sample in enumerate(public):
        if not (path := out / "pictures" / f"{number}.png").exists():
            Image.fromarray(sample.media).save(path)
        files.append(replace(sample, media=path, split="test" if number < TEST_PICTURES else "train"))
    return files


def subset(samples: Sequence[Sample], size: int, seed: int) -> list[Sample]:
    """So many training samples at random, and all test samples."""
    train, test = ([sample for sample in samples if sample.split == side] for side in ("train", "test"))
    return [*(train[index] for index in np.random.default_rng(seed).permutation(len(train))[:size]), *test]


def write_sheet(path: Path, samples: Sequence[Sample]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        rows = ([sample.media.resolve(), sample.label, sample.subject, sample.split] for sample in samples)
        csv.writer(file).writerows([["path", "label", "subject", "split"], *rows])
    return path


if __name__ == "__main__":
    main()

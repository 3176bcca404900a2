"""What each part of the two-stream network adds on RAVDESS, and what the lighting chain saves in bad light."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from fer_tf import experiment
from fer_tf.config import merge
from fer_tf.datasets import Sample
from fer_tf.datasets.splits import make_folds
from fer_tf.experiment.fold import run_fold
from fer_tf.experiment.resuming import claim, data_fingerprint
from fer_tf.inference.model import TrainedModel
from fer_tf.media import Frame, read_frames
from fer_tf.pipelines.items import usable
from fer_tf.training.split import split_fold
from fer_tf.vision.follower import follower

WHOLE, UNLIT = "the whole network", "no lighting chain"
VARIANTS = {
    WHOLE: {},
    UNLIT: {"preprocess": {"lighting": False}},
    "static stream only": {"two_stream": {"motion": False}},
    "motion stream only": {"two_stream": {"static": False}},
    "no shared weights": {"two_stream": {"shared_weights": False}},
    "no attention": {"two_stream": {"attention": False}},
}
# The gain of each column of pixels, from the picture's width.
LIGHTS = {"side light": lambda width: np.linspace(0.05, 1.6, width), "darkened": lambda width: np.full(width, 0.15)}

Hits = dict[str, list[bool]]  # By actor, whether each clip got the right answer.
Folds = Mapping[Path, Sequence[Sample]]  # Each fold's model and its test clips.


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.ablations", description=__doc__)
    parser.add_argument("data", metavar="RAVDESS")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--out", type=Path, default="runs/ablations", help="finished folds are kept here")
    args = parser.parse_args()
    common = {"data_dir": args.data, "protocol": "kfold", "train": {"epochs": args.epochs}}
    hits, folds = {}, {}
    print("| variant | accuracy, % | change, points |\n| --- | --- | --- |")
    for name, change in VARIANTS.items():
        plan = experiment.plan("ravdess", **merge(common, change))
        hits[name], folds[name] = cross_validate(plan, args.out / f"{args.epochs} epochs" / name)
        print(f"| {name} | {interval(hits[name])} | {interval(hits[name], hits[WHOLE])} |", flush=True)
    print("\n| test clips | with the chain, % | without | gain, points |\n| --- | --- | --- | --- |")
    for name, light in LIGHTS.items():
        lit, unlit = in_light(light, folds[WHOLE], folds[UNLIT])
        print(f"| {name} | {interval(lit)} | {interval(unlit)} | {interval(lit, unlit)} |", flush=True)


def cross_validate(plan: experiment.Plan, out: Path) -> tuple[Hits, Folds]:
    """As `--protocol kfold`, but each fold's model is kept and there is no last fit."""
    items, hits, folds = experiment.prepare(plan), {}, {}
    for fold in filter(lambda fold: fold.test, make_folds(plan.dataset.samples, plan.config)):
        split = split_fold(fold, items, [], plan.dataset)
        with claim(out / fold.name, out, plan.config, data_fingerprint(items, [fold], [])) as folder:
            scores = run_fold(plan, fold.name, split, folder, last=True, earlier=()).scores["probabilities"]
        answers = dict(zip(usable(split.test), np.take(plan.dataset.classes, scores.argmax(1)), strict=True))
        for item in split.test:
            hits.setdefault(item.sample.subject, []).append(answers.get(item) == item.sample.label)
        folds[folder] = fold.test
    return hits, folds


def in_light(light: Callable[[int], np.ndarray], lit: Folds, unlit: Folds) -> list[Hits]:
    """The light changes before detection, and a clip whose face is lost counts as an error."""

    def relit(frame: Frame) -> Frame:
        rgb = frame.rgb()
        return frame._replace(rgb=lambda: np.minimum(rgb * light(rgb.shape[1])[:, None], 255).astype(np.uint8))

    results: list[Hits] = [{}, {}]
    for folders in zip(lit, unlit, strict=True):
        models = [TrainedModel.load(folder) for folder in folders]
        for sample in lit[folders[0]]:
            seen = follower(models[0].record.config.preprocess, False).whole_clip(map(relit, read_frames(sample.media)))
            track = seen.main_track() if len(seen.ids) else None
            for model, hits in zip(models, results, strict=True):
                answer = track and model.record.classes[np.argmax(model.score_track(track.faces, track.times))]
                hits.setdefault(sample.subject, []).append(answer == sample.label)
    return results


def interval(hits: Hits, baseline: Hits | None = None) -> str:
    """Accuracy, or its change from the baseline on the same actors, with a 95% bootstrap interval over actors."""
    right = np.array([sum(hits[actor]) - (sum(baseline[actor]) if baseline else 0) for actor in sorted(hits)])
    clips = np.array([len(hits[actor]) for actor in sorted(hits)])
    draws = np.random.default_rng(0).integers(len(hits), size=(2000, len(hits)))
    low, high = np.percentile(100 * right[draws].sum(1) / clips[draws].sum(1), [2.5, 97.5])
    form = "+.1f" if baseline else ".1f"
    return "" if hits is baseline else f"{100 * right.sum() / clips.sum():{form}} ({low:{form}} to {high:{form}})"


if __name__ == "__main__":
    main()

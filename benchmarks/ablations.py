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
from fer_tf.experiment.outcome import pool_folds
from fer_tf.experiment.resuming import claim, data_fingerprint
from fer_tf.inference.model import TrainedModel
from fer_tf.media import Frame, read_frames
from fer_tf.reporting.cases import Predictions
from fer_tf.reporting.comparison import compare_predictions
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

Folds = Mapping[Path, Sequence[Sample]]  # Each fold's model and its test clips.


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.ablations", description=__doc__)
    parser.add_argument("data", metavar="RAVDESS")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--out", type=Path, default="runs/ablations", help="finished folds are kept here")
    args = parser.parse_args()
    common = {"data_dir": args.data, "protocol": "kfold", "train": {"epochs": args.epochs}}
    predictions, folds = {}, {}
    for name, change in VARIANTS.items():
        plan = experiment.plan("ravdess", **merge(common, change))
        predictions[name], folds[name] = cross_validate(plan, args.out / f"{args.epochs} epochs" / name)
    print(compare_predictions(predictions).to_markdown(), flush=True)
    for name, light in LIGHTS.items():
        unlit, lit = in_light(light, predictions[WHOLE], folds[UNLIT], folds[WHOLE])
        both = {f"{name}, {UNLIT}": unlit, f"{name}, with the chain": lit}
        print(f"\n{compare_predictions(both).to_markdown()}", flush=True)


def cross_validate(plan: experiment.Plan, out: Path) -> tuple[Predictions, Folds]:
    """As `--protocol kfold`, but each fold's model is kept and there is no last fit."""
    items, tests, outcomes, folds = experiment.prepare(plan), {}, {}, {}
    for fold in filter(lambda fold: fold.test, make_folds(plan.dataset.samples, plan.config)):
        split = split_fold(fold, items, [], plan.dataset)
        with claim(out / fold.name, out, plan.config, data_fingerprint(items, [fold], [])) as folder:
            outcomes[fold.name] = run_fold(plan, fold.name, split, folder, last=True, earlier=())
        tests[fold.name], folds[folder] = split.test, fold.test
    return pool_folds(tests, outcomes, plan.dataset.classes), folds


def in_light(light: Callable[[int], np.ndarray], plain: Predictions, *variants: Folds) -> list[Predictions]:
    """The cases of `plain` under a light that changes before detection. A clip whose face is lost is an error."""

    def relit(frame: Frame) -> Frame:
        rgb = frame.rgb()
        return frame._replace(rgb=lambda: np.minimum(rgb * light(rgb.shape[1])[:, None], 255).astype(np.uint8))

    scores, lost = [], np.full(len(plain.classes), np.nan)
    for folders in zip(*variants, strict=True):
        models = [TrainedModel.load(folder) for folder in folders]
        for sample in variants[0][folders[0]]:
            seen = follower(models[0].record.config.preprocess, False).whole_clip(map(relit, read_frames(sample.media)))
            track = seen.main_track() if len(seen.ids) else None
            scores.append([model.score_track(track.faces, track.times) if track else lost for model in models])
    return [Predictions(plain.classes, plain.cases, each) for each in np.swapaxes(scores, 0, 1)]


if __name__ == "__main__":
    main()

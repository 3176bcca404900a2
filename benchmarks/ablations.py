"""What each part of the two-stream network adds on RAVDESS: on clean clips, and on faces that are made harder.

Each variant differs from the whole network in one setting. It is trained once a seed on half of the actors, and tested
on the other half.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import affine_transform

import fer_tf

fer_tf.tune_process()

from benchmarks.folds import cross_validate  # noqa: E402
from fer_tf import experiment  # noqa: E402
from fer_tf.config import Config, merge  # noqa: E402
from fer_tf.inference.model import TrainedModel  # noqa: E402
from fer_tf.nn.scoring import clip_scorer  # noqa: E402
from fer_tf.pipelines import cache  # noqa: E402
from fer_tf.pipelines.batches import clips_of  # noqa: E402
from fer_tf.pipelines.items import Prepared  # noqa: E402
from fer_tf.reporting.cases import Predictions  # noqa: E402
from fer_tf.reporting.comparison import compare_predictions  # noqa: E402
from fer_tf.vision.clip import describe_stills  # noqa: E402

SEEDS, SIZE = (0, 1, 2), 48
WHOLE = {
    **{"protocol": "holdout", "folds": 2, "validation_share": 0},
    "preprocess": {"size": SIZE, "flow_bound": 3.0},
    "sampling": {"test_windows": 3, "test_flips": False},
    "augment": {"shift": 0.12, "zoom": 0.2, "erase": 0.5},  # Attention can only learn a job that training gives it.
    # A last map of 6x6, and no classifier on each stream, which would bypass attention.
    "two_stream": {"pools": 2, "stream_loss": 0.0, "stream_vote": False},
}
VARIANTS = {
    "the whole network": {},
    "static stream only": {"two_stream": {"motion": False}},
    "motion stream only": {"two_stream": {"static": False}},
    "no lighting chain": {"preprocess": {"lighting": False}},
    "no shared weights": {"two_stream": {"shared_weights": False}},
    "no attention": {"two_stream": {"attention": False}},
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.ablations", description=__doc__)
    parser.add_argument("data", metavar="RAVDESS")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--out", type=Path, default="runs/ablations", help="finished models are kept here")
    args = parser.parse_args()
    runs: dict[str, dict[str, list[Predictions]]] = {trial: {name: [] for name in VARIANTS} for trial in TRIALS}
    for seed in SEEDS:
        for name, change in VARIANTS.items():
            asked = merge(WHOLE, change, {"data_dir": args.data, "seed": seed, "train": {"epochs": args.epochs}})
            plan = experiment.plan("ravdess", **asked)
            clean, folds = cross_validate(plan, args.out / f"{args.epochs} epochs" / name / f"seed {seed}")
            ((folder, test, _),) = folds.values()
            score = clip_scorer(TrainedModel.load(folder).network, plan.config, clean.classes)
            for trial in TRIALS:
                scores = score(changed(test, trial, plan.config, args.out)).clips["probabilities"]
                runs[trial][name].append(Predictions(clean.classes, clean.cases, scores))
    for trial, variants in runs.items():
        print(f"\n{trial}\n\n{compare_predictions({n: joined(each) for n, each in variants.items()}).to_markdown()}")
        for name, each in variants.items():
            print(f"- {name}, by seed:", ", ".join(f"{np.mean(run.answers == run.truth):.1%}" for run in each))


def joined(runs: Sequence[Predictions]) -> Predictions:
    """All seeds' answers as one run's. An actor's stay together in the intervals."""
    cases = [case._replace(source=f"{seed} {case.source}") for seed, run in enumerate(runs) for case in run.cases]
    return Predictions(runs[0].classes, cases, np.concatenate([run.probabilities for run in runs]))


def changed(items: Sequence[Prepared], trial: str, config: Config, out: Path) -> list[Prepared]:
    """Synthetic changes to the aligned faces and their flow, ahead of the lighting chain. Each clip has its own."""
    folder = out / "clips" / trial / cache.cache_folder(config.preprocess).name
    copies = [replace(item, path=str(folder / Path(item.path).name)) for item in items]
    if not all(Path(copy.path).exists() for copy in copies):
        rng = np.random.default_rng(0)
        for copy, clip in zip(copies, clips_of(items, config).as_numpy_iterator(), strict=True):
            faces, flow = TRIALS[trial](np.float32(clip["face"]), np.float32(clip["flow"]), rng)
            stills = describe_stills(np.uint8(faces.clip(0, 255).round()), config.preprocess)
            arrays = {name: np.asarray(part).tobytes() for name, part in stills.items()}
            assert copy.outcome
            cache.write(Path(copy.path), cache.encode(copy.outcome, arrays | {"flow": np.int8(flow.round()).tobytes()}))
    return copies


def loose(faces: np.ndarray, flow: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Up to a fifth smaller, and up to an eighth of the side off centre."""
    scale = rng.uniform(1, 1.25)
    offset = (0, *((1 - scale) * SIZE / 2 + rng.uniform(-SIZE / 8, SIZE / 8, 2)), 0)
    matrix = np.diag([1, scale, scale, 1])
    moved = (affine_transform(part, matrix, offset, order=1, mode="nearest") for part in (faces, flow / scale))
    return next(moved), next(moved)


def covered(faces: np.ndarray, flow: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A still, patterned square of half the side, anywhere."""
    side = SIZE // 2
    top, left = rng.integers(0, side, 2)
    square = np.s_[:, top : top + side, left : left + side]
    faces[square], flow[square] = np.kron(rng.uniform(0, 255, (4, 4)), np.ones((side // 4,) * 2))[..., None], 0
    return faces, flow


TRIALS = {
    "clean": lambda faces, flow, rng: (faces, flow),
    "loose": loose,
    "covered": covered,
    "side light": lambda faces, flow, rng: (faces * np.linspace(0.15, 1.4, SIZE)[:, None], flow),
}

if __name__ == "__main__":
    main()

"""The four-channel method on RAVDESS, without a reference and with each kind. DATA holds ravdess/ and cremad/."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import fer_tf

fer_tf.tune_process()

from benchmarks.folds import Trained, cross_validate  # noqa: E402
from benchmarks.reference import cremad  # noqa: E402
from fer_tf import experiment  # noqa: E402
from fer_tf.experiment.referenced import score_referenced  # noqa: E402
from fer_tf.inference.model import TrainedModel  # noqa: E402
from fer_tf.pipelines import cache  # noqa: E402
from fer_tf.pipelines.items import Prepared  # noqa: E402
from fer_tf.reporting.cases import REFERENCED, Predictions  # noqa: E402
from fer_tf.reporting.comparison import compare_predictions  # noqa: E402
from fer_tf.training.references import KINDS, Offer, offers_for, pick_references, read_offers  # noqa: E402
from fer_tf.training.split import Neutrals  # noqa: E402

PIPELINE = Path(__file__).parents[1] / "pipelines/ravdess-reference.toml"
FURTHER_FOLDS = ("1", "2")

Picking = Callable[[Sequence[Prepared], TrainedModel, Path], list[Offer | None]]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.interclass", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, default="runs/interclass", help="finished folds are kept here")
    args = parser.parse_args()
    plain, folds = cross_validate(experiment.plan(pipeline=PIPELINE, data_dir=args.data / "ravdess"), args.out)
    parts = ("static", "flow", "probabilities", "paper_weights")
    show(plain, {name: (plain.variants | {"probabilities": plain.probabilities})[name] for name in parts})
    ceilings = [fold.outcome.facts["ceiling"] for fold in folds.values()]
    print("Flow channels, generated and true:", np.sum([each["right"] for each in ceilings], 0) / len(plain.cases))
    errors = [fold.outcome.facts["generator"] for fold in folds.values()]
    print("Error, generated and mean image:", sum(np.array(e["sums"][0]) for e in errors) / sum(e["n"] for e in errors))
    print("Fusion weights:", [fold.outcome.facts["fusion"] for fold in folds.values()])

    kinds = {"none": plain.probabilities, "others": plain.variants[REFERENCED]}
    kinds["neutral"] = np.concatenate([scored(fold, neutral) for fold in folds.values()])
    show(plain, kinds)
    some = [case.fold in FURTHER_FOLDS for case in plain.cases]
    further = {
        picking.__name__: np.concatenate([scored(folds[name], picking) for name in FURTHER_FOLDS])
        for picking in (mostly_neutral, neutral_in_other_light)
    }
    show(plain.among(some), {name: scores[some] for name, scores in kinds.items()} | further)
    print(*cremad(fer_tf.load(folds["1"].folder), args.data))


def show(cases: Predictions, rows: dict[str, np.ndarray]) -> None:
    runs = {name: replace(cases, probabilities=scores) for name, scores in rows.items()}
    print(f"\n{compare_predictions(runs).to_markdown()}")
    neutral = cases.truth == cases.classes.index("neutral")
    print(
        "Recall of neutral:",
        [f"{np.mean((run.answers == run.truth)[neutral]):.1%}" for run in runs.values()],
        flush=True,
    )


def scored(fold: Trained, picking: Picking) -> np.ndarray:
    model = TrainedModel.load(fold.folder)
    return score_referenced(model, fold.test, picking(fold.test, model, fold.folder))


def neutral(items: Sequence[Prepared], *_: object) -> list[Offer | None]:
    return pick_references(items, Neutrals(), KINDS["neutral"])


def mostly_neutral(items: Sequence[Prepared], *_: object) -> list[Offer | None]:
    """As real footage is: three neutral clips and one of any label."""
    neutrals, others = (offers_for(items, Neutrals(), kind) for kind in KINDS.values())
    return [
        Offer((*(offer.items[0] for offer in own[:3]), other[0].items[0]))
        for own, other in zip(neutrals, others, strict=True)
    ]


def neutral_in_other_light(items: Sequence[Prepared], model: TrainedModel, folder: Path) -> list[Offer | None]:
    """Synthetic: dim, from one side, and with the crop a pixel off in each direction."""
    picks, relit = neutral(items), {}
    offers = list(dict.fromkeys(filter(None, picks)))
    for offer, (faces,) in zip(offers, read_offers(offers, model.record.config), strict=True):
        moved = np.pad(faces, [(0, 0), (1, 0), (1, 0), (0, 0)], "edge")[:, :-1, :-1]
        pixels = np.uint8(moved * np.linspace(0.25, 0.8, faces.shape[2])[:, None]).tobytes()
        cache.write(
            path := folder / "relit" / offer.items[0].digest, cache.encode(cache.Outcome("ok"), {"face": pixels})
        )
        relit[offer] = Offer((replace(offer.items[0], path=str(path)),))
    return [offer and relit[offer] for offer in picks]


if __name__ == "__main__":
    main()

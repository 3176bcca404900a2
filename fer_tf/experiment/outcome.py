"""Score a fold's test samples, keep the result on disk, and pool folds into predictions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.config import Config
from fer_tf.experiment.referenced import score_referenced
from fer_tf.inference.model import TrainedModel
from fer_tf.methods.protocol import Evidence, Section
from fer_tf.methods.resolving import method_named
from fer_tf.nn.scoring import clip_scorer, run_model, tempered
from fer_tf.pipelines.batches import clips_of
from fer_tf.pipelines.items import Prepared, spread, usable
from fer_tf.reporting.cases import REFERENCED, Case, Predictions
from fer_tf.training.references import KINDS, pick_references
from fer_tf.training.split import Neutrals
from fer_tf.vision.windows import cut_windows, scoring_starts

NO_NEUTRALS = Neutrals()


@dataclass
class FoldOutcome:
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # [usable test items, classes], by variant.
    examples: dict[str, np.ndarray] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # Anything that JSON can hold.

    @property
    def of_the_method(self) -> bool:
        """Whether the fold's model is the run's own network, and not the one that it started from."""
        return self.facts.get("retrained", "everything") == "everything"

    def add(self, *evidence: Evidence) -> None:
        for facts, arrays in evidence:
            self.facts |= facts
            self.examples |= arrays

    def save(self, path: Path) -> None:
        arrays = {
            f"{part}/{name}": value for part in ("scores", "examples") for name, value in getattr(self, part).items()
        }
        write_arrays(path, arrays | {"facts": np.array(json.dumps(self.facts))})

    @staticmethod
    def load(path: Path) -> FoldOutcome:
        arrays = read_arrays(path)
        outcome = FoldOutcome(facts=json.loads(str(arrays.pop("facts"))))
        for key, value in arrays.items():
            part, name = key.split("/", 1)
            getattr(outcome, part)[name] = value
        return outcome


def score_fold(
    model: TrainedModel, test: Sequence[Prepared], reference: str = "none", neutrals: Neutrals = NO_NEUTRALS
) -> FoldOutcome:
    items, config, classes = usable(test), model.record.config, model.record.classes
    if not items:
        return FoldOutcome()
    score = clip_scorer(model.network, config, classes)
    clips, windows, owners = score(items)
    scores = {name.removesuffix("_probabilities"): value for name, value in clips.items()}
    scores["probabilities"] = tempered(scores["probabilities"], model.record.temperature).numpy()
    if config.reads_motion and any(item.frames > 1 for item in items):
        scores["stills"] = score(items, as_stills=True).clips["probabilities"]
    truth = np.array([classes.index(item.sample.label) for item in items])
    facts = {"windows": len(owners), "windows_right": int(np.sum(windows.argmax(1) == truth[owners]))}
    if reference != "none":
        picks = pick_references(items, neutrals, KINDS[reference])
        scores[REFERENCED] = score_referenced(model, items, picks)
    return FoldOutcome(scores, _examples(model, items), facts)


def pool_folds(
    tests: Mapping[str, Sequence[Prepared]], outcomes: Mapping[str, FoldOutcome], classes: Sequence[str]
) -> Predictions:
    """Every test item of every fold, scored or not."""
    cases = [_case(item, fold) for fold, items in tests.items() for item in items]
    scored = [outcomes[fold].scores for fold in tests if outcomes[fold].scores]
    tables = {"probabilities": np.full((len(cases), len(classes)), np.nan, np.float32)}
    for name in scored[0] if scored else ():
        if all(name in scores for scores in scored):
            tables[name] = np.full_like(tables["probabilities"], np.nan)
            tables[name][[case.status == "ok" for case in cases]] = np.concatenate([scores[name] for scores in scored])
    return Predictions(classes, cases, tables.pop("probabilities"), tables)


def method_section(outcomes: Mapping[str, FoldOutcome], config: Config) -> Section:
    """The method's part of the report. A run that scores every frame also gets its accuracy over single frames."""
    evidence = {
        name: Evidence(outcome.facts, outcome.examples) for name, outcome in outcomes.items() if outcome.of_the_method
    }
    if not evidence:
        return Section()
    section = method_named(config.method).report(evidence, config)
    count, right = (sum(each.facts.get(key, 0) for each in evidence.values()) for key in ("windows", "windows_right"))
    frames = {"frames": {"n": count, "accuracy": right / count}} if count and config.sampling.frames == "every" else {}
    return section._replace(metrics={**section.metrics, **frames})


def _examples(model: TrainedModel, items: Sequence[Prepared]) -> dict[str, np.ndarray]:
    """A few items' middle windows: the "face", "titles", and the outputs that the method shows."""
    chosen, config, columns, titles = spread(items), model.record.config, [], []
    shown = method_named(config.method).shown
    for item, clip in zip(chosen, clips_of(chosen, config), strict=True):
        starts = scoring_starts(len(clip["face"]), config)
        outputs = run_model(model.network, cut_windows(clip, (middle := starts[len(starts) // 2])[None], config))
        columns.append({"face": clip["face"][middle]} | {name: outputs[name][0] for name in shown})
        titles.append(f"{item.sample.label}\n({model.record.classes[np.argmax(outputs['probabilities'])]})")
    return {name: np.stack([column[name] for column in columns]) for name in columns[0]} | {"titles": np.array(titles)}


def _case(item: Prepared, fold: str) -> Case:
    sample = item.sample
    return Case(sample.source, sample.person, fold, sample.label, item.status, sample.pose, sample.groups)

"""A run in a straight line: prepare, train every fold, report on their test sides together, export the last model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fer_tf.config import to_toml
from fer_tf.datasets import Skipped
from fer_tf.datasets.splits import Fold, describe_split, make_folds
from fer_tf.datasets.summary import differences_from_published, summarize
from fer_tf.errors import UserError
from fer_tf.experiment.findings import with_findings
from fer_tf.experiment.fold import run_fold
from fer_tf.experiment.guard import guarded_folds
from fer_tf.experiment.inheritance import without_leaks
from fer_tf.experiment.origin import beside_origin, prepare_origin
from fer_tf.experiment.outcome import FoldOutcome, method_section, pool_folds
from fer_tf.experiment.plan import Plan
from fer_tf.experiment.referenced import describe_references
from fer_tf.experiment.resuming import claim, data_fingerprint, refuse_taken
from fer_tf.experiment.tuning import describe_choices
from fer_tf.files import atomic
from fer_tf.inference.model import TrainedModel
from fer_tf.methods.resolving import method_named
from fer_tf.pipelines.contact_sheet import contact_sheet
from fer_tf.pipelines.items import Prepared, failures, look_up, usable
from fer_tf.pipelines.prepare import preprocess
from fer_tf.plotting.pictures import Picture, png
from fer_tf.reporting.plots import curves
from fer_tf.reporting.report import Context, Result, write_results
from fer_tf.serving.export import default_name, export_model
from fer_tf.training.cost import forecast_training
from fer_tf.training.split import FoldData, split_fold
from fer_tf.workers import cluster

log = logging.getLogger(__name__)


def train(plan: Plan, out: str | Path | None = None, exports: str | Path | None = "saved_models") -> Result:
    """Run an experiment in the folder `out`, or resume it. With `exports=None`, no SavedModel is written.

    Of several workers, the chief alone writes results and gets metrics.
    """
    config, dataset, workers = plan.config, plan.dataset, cluster()
    log.info("\n".join([*summarize(dataset), *plan.inheritance]))
    everything = look_up(plan.samples, config.preprocess)
    items, references = everything[: len(dataset.samples)], everything[len(dataset.samples) :]
    unguarded, out = make_folds(dataset.samples, config), Path(out) if out else None
    without_leaks(plan.inherited, items, unguarded, dataset)  # These refuse what they can before the long work.
    refuse_taken(out, config)
    if len(dataset.classes) < 2:
        raise UserError(f"Training needs two classes or more, and the data has only {dataset.classes[0]!r}.")
    forecast_training(config, items, unguarded, method_named(config.method).cost(config))
    preprocess(everything, config.preprocess, workers)

    folds, assumed = guarded_folds(plan, items)
    data = data_fingerprint(everything, folds, [model.weights for model in plan.inherited if model])
    with claim(out, Path("runs", f"{dataset.name}-{config.method}"), config, data) as folder:
        log.info("The run is kept in %s; the same command resumes it.", folder)
        origin = prepare_origin(plan, everything, folds)
        splits = {fold.name: split_fold(fold, items, references, dataset) for fold in folds}
        outcomes: dict[str, FoldOutcome] = {}
        for name, split in splits.items():
            outcomes[name] = run_fold(plan, name, split, folder, name == folds[-1].name, [*outcomes.values()], origin)

        result, classifies = Result(folder), config.product == "model"
        if workers.is_chief:
            tests = {name: split.test for name, split in splits.items() if classifies}
            tested = [item for side in tests.values() for item in side]
            context = _context(plan, folds, splits, outcomes, assumed, failures(everything))
            predictions = pool_folds(tests, outcomes, dataset.classes)
            predictions, gain = beside_origin(predictions, origin, tested, config.init_from)
            context = replace(context, details={**context.details, **gain})
            result = write_results(folder, predictions, with_findings(context, predictions, tested, dataset, config))
            if exports is not None and classifies:
                result = replace(result, export=_export(folder, Path(exports)))
        workers.meet()  # A worker that left early would be taken for lost.
        return result


def prepare(plan: Plan, sheet: Path | None = None) -> list[Prepared]:
    """Only fill the cache, and write a contact sheet of crops, lighting and flow to `sheet`."""
    log.info("\n".join(summarize(plan.dataset)))
    preprocess(items := look_up(plan.samples, plan.config.preprocess), plan.config.preprocess)
    if sheet:
        with atomic(sheet) as draft:
            draft.write_bytes(png(contact_sheet(usable(items), plan.config)))
    return items


def _context(
    plan: Plan,
    folds: Sequence[Fold],
    splits: Mapping[str, FoldData],
    outcomes: Mapping[str, FoldOutcome],
    assumed: Sequence[str],
    failed: Sequence[Skipped],
) -> Context:
    config, dataset, section = plan.config, plan.dataset, method_section(outcomes, plan.config)
    twins = dict.fromkeys(item.sample.source for split in splits.values() for item in split.twins)
    left_out = [
        *failed,
        *(Skipped(source, "not trained on: it repeats a held-out sample") for source in twins),
        *(Skipped(sample.source, f"not tested: seen by {config.init_from}") for fold in folds for sample in fold.seen),
        *dataset.skipped,
    ]
    facts = {name: outcome.facts for name, outcome in outcomes.items()}
    chosen, choices = describe_choices(facts, config.init_from)
    notes = [*chosen, *dataset.notes, *differences_from_published(dataset), *assumed]
    notes += describe_split([*folds[0].train, *folds[0].validation, *folds[0].test], folds)
    notes += [f"{len(twins):,} samples repeat a held-out one, and were not trained on."] * bool(twins)
    notes += [*describe_references(config.reference), *plan.inheritance, *section.notes]
    calibrated = config.train.temperature or any(fold.validation for fold in folds)
    if config.product == "model" and outcomes[folds[-1].name].of_the_method and not calibrated:
        notes.append("There were no validation samples, so the scores are not calibrated.")
    stages: dict[str, dict] = {}
    for name, each in facts.items():
        for stage, history in each["histories"].items():
            stages.setdefault(stage, {})[name] = history
    caption = "Solid: augmented training windows. Dashed: validation samples."
    pictures = [
        *(Picture(f"Training the {name}", caption, curves(each)) for name, each in stages.items()),
        *section.pictures,
    ]
    details = {**section.metrics, "seen_in_training": sum(len(fold.seen) for fold in folds)}
    details |= {"retrained": {name: each["retrained"] for name, each in facts.items()}} if chosen else {}
    title = f"{dataset.name}: {config.method}, {config.preset}, {config.protocol}"
    terms = [dataset.terms, *(source.terms for source in plan.inherited.sources)]
    return Context(title, notes, terms, to_toml(config), left_out, pictures, [*choices, *section.tables], details)


def _export(folder: Path, root: Path) -> Path:
    log.info("Exporting.")
    model = TrainedModel.load(folder)
    return export_model(model, default_name(model, folder, root), root)

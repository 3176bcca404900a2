"""Score a trained model on a data set, leaving out whatever it has seen in training."""

import logging
from pathlib import Path
from typing import get_args

from fer_tf.config import to_toml
from fer_tf.config.settings import ReferenceKind
from fer_tf.config.validation import one_of
from fer_tf.datasets import Skipped, is_own
from fer_tf.datasets.summary import summarize
from fer_tf.errors import UserError
from fer_tf.experiment.data import open_data
from fer_tf.experiment.findings import with_findings
from fer_tf.experiment.guard import mark_copies
from fer_tf.experiment.outcome import method_section, pool_folds, score_fold
from fer_tf.experiment.referenced import describe_references, refuse_without_references
from fer_tf.files import numbered
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.record import seen_among
from fer_tf.methods.resolving import method_named
from fer_tf.pipelines.items import failures, look_up
from fer_tf.pipelines.prepare import fill, preprocess
from fer_tf.reporting.report import Context, Result, write_results
from fer_tf.training.split import FoldData, Neutrals, TrainingSide

log = logging.getLogger(__name__)


def evaluate(
    model: str | Path,
    dataset: str | Path,
    data_dir: str | Path | None = None,
    out: str | Path | None = None,
    *,
    columns: str = "",
    cropped: bool | None = None,
    reference: str = "none",
) -> Result:
    """Score the official test split if there is one, else every sample. Classes are matched by name.

    With `reference`, "neutral" or "others", each is also scored against such recordings of the same subject.
    """
    trained, (data, _) = TrainedModel.load(model), open_data(str(dataset), data_dir, columns, cropped)
    record, config, name = trained.record, trained.record.config, Path(model).resolve().name
    folder = Path(out or next(path for path in numbered(Path("runs", f"{name}-on-{data.name}")) if not path.exists()))
    if (folder / "run.json").exists():
        raise UserError(f"{folder} holds a training run, whose results this would replace. Choose another --out.")

    reference = one_of("reference", reference, get_args(ReferenceKind))
    refuse_without_references(reference, data, config, record.classes)

    official = [sample for sample in data.samples if sample.split == "test"]
    log.info("\n".join(summarize(data)))
    items = look_up(official or data.samples, config.preprocess)
    unknown = [item for item in items if item.sample.label not in record.classes]
    seen = seen_among(items, data, record.sources)
    if unseen := [item for item in items if item.sample.label in record.classes and item not in seen]:
        preprocess(unseen, config.preprocess)  # Only then does a re-encoded copy show.
    seen = seen_among(items, data, record.sources).difference(unknown)
    test = [item for item in items if item.sample.label in record.classes and item not in seen]
    notes = [
        f"Scored on {'the official test split' if official else 'the whole data set'}.",
        f"Left out: {len(seen):,} samples that the model, or whose subject it, has seen in training, "
        f"and {len(unknown):,} of classes that it does not know.",
    ]
    if not test:
        raise UserError(
            f"Nothing is left to score. {notes[1]} Its classes are {', '.join(record.classes)}. "
            "A run's own figures are in its report.html. If these are other people, give them other subject ids."
        )
    log.info(" ".join(notes))
    if any(item.sample.subject is None for item in test):
        notes.append("Without subject ids, it is not known whether the model has seen these people.")

    references = []
    if reference != "none":  # A neutral sample serves as one even where the model cannot name it.
        references = [
            *look_up(data.references, config.preprocess),
            *(e for e in unknown if e.sample.label == "neutral"),
        ]
        fill(references, config.preprocess)
        if is_own(str(dataset)):
            mark_copies([*test, *references])
    split = FoldData(TrainingSide([], [], record.classes), test, Neutrals.of(test, references, data))
    outcome = score_fold(trained, test, reference, split.test_neutrals)
    outcome.add(method_named(config.method).examine(trained.weights, split, config))
    section = method_section({"test": outcome}, config)
    left_out = [
        *failures(test),
        *(Skipped(item.sample.source, "seen in training") for item in items if item in seen),
        *(Skipped(item.sample.source, f"the model has no class {item.sample.label!r}") for item in unknown),
        *data.skipped,
    ]
    details = {"seen_in_training": len(seen), "unknown_class": len(unknown), **section.metrics}
    title, terms = f"{name} on {data.name}", [data.terms, *(source.terms for source in record.sources)]
    notes = [*data.notes, *notes, *describe_references(reference)]
    context = Context(title, notes, terms, to_toml(config), left_out, section.pictures, section.tables, details)
    predictions = pool_folds({"test": test}, {"test": outcome}, record.classes)
    return write_results(folder, predictions, with_findings(context, predictions, test, data, config))

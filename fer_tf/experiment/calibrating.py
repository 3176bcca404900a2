"""What is fitted on the validation subjects once the weights are final."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fer_tf.experiment.outcome import FoldOutcome
from fer_tf.experiment.referenced import score_referenced
from fer_tf.inference.correction import Correction, Corrections, Pairs, fit_corrections
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.record import Record
from fer_tf.nn.scoring import clip_scorer, tempered
from fer_tf.training.calibration import fit_temperature
from fer_tf.training.references import KINDS, pick_references
from fer_tf.training.split import TrainingSide


def calibrated(model: TrainedModel, side: TrainingSide, earlier: Sequence[FoldOutcome]) -> Record:
    """With its temperature, and its corrections by a reference. Without validation samples, the folds' medians."""
    record, samples = model.record, [item.sample for item in side.validation]
    temperature, corrections = record.config.train.temperature, record.corrections
    pairs = Pairs.among([each.label for each in samples], [each.subject for each in samples])
    paired = side.neutrals.comparable and len(pairs.samples)
    if not samples:
        temperature = temperature or statistics.median([outcome.facts["temperature"] for outcome in earlier] or [1.0])
        if fits := [outcome.facts["corrections"] for outcome in earlier if "corrections" in outcome.facts]:
            corrections = Corrections(*(Correction(*each) for each in np.median(fits, 0).tolist()))
    elif paired or not temperature:
        outputs, windows, owners = clip_scorer(model.network, record.config, side.classes)(side.validation)
        temperature = temperature or fit_temperature(outputs["probabilities"], side.validation_truth)
        if paired:
            clips, windows = (tempered(each, temperature).numpy() for each in (outputs["probabilities"], windows))
            frames = np.split(windows[np.argsort(owners, kind="stable")], np.cumsum(np.bincount(owners))[:-1])
            corrections = fit_corrections(clips, frames, side.validation_truth, pairs, side.classes)
    measured = _measured_temperature(model, side) if record.config.reads_reference else 1.0
    return replace(record, temperature=temperature, corrections=corrections, measured_temperature=measured)


def _measured_temperature(model: TrainedModel, side: TrainingSide) -> float:
    """Against a neutral recording where there is one, as users mostly have."""
    picks = zip(*(pick_references(side.validation, side.neutrals, kind) for kind in KINDS.values()), strict=True)
    scores = score_referenced(model, side.validation, [neutral or others for neutral, others in picks])
    known = np.isfinite(scores[:, 0])
    return fit_temperature(scores[known], side.validation_truth[known]) if known.any() else 1.0

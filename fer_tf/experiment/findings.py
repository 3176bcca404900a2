"""What the reports of `train` and `evaluate` both tell of the samples: the surest mistakes, and the raters."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from fer_tf.config import Config
from fer_tf.datasets import Dataset
from fer_tf.pipelines.batches import clips_of
from fer_tf.pipelines.items import Prepared, digest_of
from fer_tf.reporting.cases import Predictions
from fer_tf.reporting.report import Context, Mistake

SHOWN = 18


def with_findings(
    context: Context, predictions: Predictions, items: Sequence[Prepared], data: Dataset, config: Config
) -> Context:
    """`items` are those of the predictions' cases."""
    raters = {"raters": asdict(data.agreement)} if data.agreement else {}
    details = {**context.details, **raters, "test_digest": digest_of(items)}
    return replace(context, details=details, mistakes=_surest_mistakes(predictions, items, config))


def _surest_mistakes(predictions: Predictions, items: Sequence[Prepared], config: Config) -> list[Mistake]:
    answers, confidences = predictions.answers, predictions.probabilities.max(1)
    wrong = np.flatnonzero(np.isfinite(confidences) & (answers != predictions.truth))
    worst = wrong[np.argsort(-confidences[wrong], kind="stable")[:SHOWN]]
    faces = (clip["face"] for clip in clips_of([items[n] for n in worst], config).as_numpy_iterator())
    return [
        Mistake(predictions.cases[n], predictions.classes[answers[n]], float(confidences[n]), face[len(face) // 2])
        for n, face in zip(worst, faces, strict=True)
    ]

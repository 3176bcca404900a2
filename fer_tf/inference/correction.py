"""Correct a person's scores by those of their face at rest: what a model reads into that face is taken away."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.errors import UserError

FLOOR = 0.02  # Added to each score, since the logarithms of smaller ones are mostly noise.
FRAME_MARGIN = 0.75  # More for a photo or a frame, which strays further than a clip does.
BOUNDS = (0, 1), (0.25, 3), (0.3, 4)  # Of a Correction's fields.
PRIOR_WEIGHT = 10.0  # Keeps a handful of samples from straying far from the usual correction.
REFERENCES_A_SUBJECT = 4


@dataclass(frozen=True)
class Correction:
    """The defaults are `benchmarks.reference`'s fit for the `default` model. They serve any model without its own."""

    strength: float = 0.35  # The share of the reference's log scores that is subtracted.
    margin: float = 0.79  # By how much neutral then leads in the reference's own log scores.
    sharpness: float = 1.57  # Calibrates the result.

    def apply(self, scores: Any, rest: Any, classes: Sequence[str], clips: bool = False) -> tf.Tensor:
        """Probabilities [..., classes], given those of the same person at rest. `rest` itself comes out as neutral."""
        neutral = np.array([name == "neutral" for name in classes], np.float32)
        logs, rest_logs = (tf.math.log(tf.cast(part, tf.float32) + FLOOR) for part in (scores, rest))
        left = (1 - self.strength) * rest_logs
        lead = tf.reduce_sum(left * neutral, -1) - tf.reduce_max(left - 1e9 * neutral, -1)
        shift = (self.margin + (0 if clips else FRAME_MARGIN) - lead)[..., None] * neutral
        return tf.nn.softmax(self.sharpness * (logs - self.strength * rest_logs + shift))


class Pairs(NamedTuple):
    """Places among samples: of each one, and of a neutral sample of the same subject."""

    samples: np.ndarray
    references: np.ndarray

    @staticmethod
    def among(labels: Sequence[str], subjects: Sequence[object]) -> "Pairs":
        neutrals: dict[object, list[int]] = {}
        for place, (label, subject) in enumerate(zip(labels, subjects, strict=True)):
            if label == "neutral" and subject is not None:
                neutrals.setdefault(subject, []).append(place)
        pairs = [
            (place, reference)
            for place, subject in enumerate(subjects)
            for reference in neutrals.get(subject, [])[:REFERENCES_A_SUBJECT]
            if reference != place
        ]
        return Pairs(*np.array(pairs, int).reshape(-1, 2).T)


def fit_correction(scores: np.ndarray, truth: np.ndarray, pairs: Pairs, classes: Sequence[str]) -> Correction:
    """The one under which the truth is likeliest, with each class counting alike."""
    from scipy.optimize import minimize

    own, rests = scores[pairs.samples], scores[pairs.references]
    truth, usual = truth[pairs.samples], np.array(astuple(Correction()))
    weights = 1 / np.bincount(truth)[truth]
    weights *= len(set(pairs.samples)) / weights.sum()

    def cost(values: np.ndarray) -> float:
        answers = Correction(*values.tolist()).apply(own, rests, classes, clips=True).numpy()
        likelihood = weights @ np.log(answers[np.arange(len(truth)), truth] + 1e-9)
        return PRIOR_WEIGHT * np.sum(np.log((values + 0.1) / (usual + 0.1)) ** 2) - likelihood

    best = minimize(cost, usual, method="Nelder-Mead", bounds=BOUNDS, options={"xatol": 0.005, "fatol": 0.01})
    return Correction(*best.x.round(2).tolist())


def at_rest(scores: np.ndarray) -> np.ndarray:
    """[N, classes] to their geometric mean, which a few frames of a smile move little."""
    mean = np.exp(np.log(np.maximum(scores, 1e-6)).mean(0))
    return mean / mean.sum()


def require_neutral(classes: Sequence[str]) -> None:
    if "neutral" not in classes:
        raise UserError(
            f"A reference shows a neutral face, and this model has no class named neutral: it has {', '.join(classes)}."
            " Leave the reference out, or use a model with that class."
        )

"""Correct a person's scores by those of their face at rest: what a model reads into that face is taken away."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.errors import UserError

BOUNDS = (0, 1), (0.25, 3), (0.3, 4)  # Of a Correction's first three fields, which are fitted.
PRIOR_WEIGHT = 10.0  # Keeps a handful of samples from straying far from the usual correction.
REFERENCES_A_SUBJECT = 4


@dataclass(frozen=True)
class Correction:
    strength: float  # The share of the reference's log scores that is subtracted.
    margin: float  # By how much neutral then leads in the reference's own log scores.
    sharpness: float  # Calibrates the result.
    floor: float  # Added to each score, since the logarithms of smaller ones are mostly noise.

    def apply(self, scores: Any, rest: Any, classes: Sequence[str]) -> tf.Tensor:
        """Probabilities [..., classes], given those of the same person at rest. `rest` itself comes out as neutral."""
        neutral = np.array([name == "neutral" for name in classes], np.float32)
        logs, rest_logs = (tf.math.log(tf.cast(part, tf.float32) + self.floor) for part in (scores, rest))
        left = (1 - self.strength) * rest_logs
        lead = tf.reduce_sum(left * neutral, -1) - tf.reduce_max(left - 1e9 * neutral, -1)
        shift = (self.margin - lead)[..., None] * neutral
        return tf.nn.softmax(self.sharpness * (logs - self.strength * rest_logs + shift))


@dataclass(frozen=True)
class Corrections:
    """The defaults are `benchmarks.reference`'s fit for the `default` model. They serve any model without its own."""

    frame: Correction = Correction(0.84, 1.44, 0.97, 1e-4)  # And a photo.
    clip: Correction = Correction(0.27, 0.76, 1.43, 0.02)

    def of_clip(self, scores: Sequence[Any], rests: Sequence[Any], classes: Sequence[str]) -> np.ndarray:
        """From a clip's scores and its frames' usual scores, each with its rest. Together they err less than either."""
        both = zip((self.clip, self.frame), scores, rests, strict=True)
        return at_rest(np.stack([correction.apply(own, rest, classes) for correction, own, rest in both]))


class Pairs(NamedTuple):
    """Places among samples: of each one, and of a neutral sample of the same subject."""

    samples: np.ndarray
    references: np.ndarray

    @staticmethod
    def among(labels: Sequence[str], subjects: Sequence[object]) -> Pairs:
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


def fit_corrections(
    clips: np.ndarray, frames: Sequence[np.ndarray], truth: np.ndarray, pairs: Pairs, classes: Sequence[str]
) -> Corrections:
    """From the scores of each sample as a clip, and of each of its frames."""
    (samples, references), usual = pairs, Corrections()
    fit = partial(_likeliest, classes=classes, evidence=len(set(samples)))
    counts = [len(frames[sample]) for sample in samples]
    own, rests = np.concatenate([frames[n] for n in samples]), np.array([at_rest(frames[n]) for n in references])
    return Corrections(
        frame=fit(usual.frame, own, rests.repeat(counts, 0), truth[samples].repeat(counts)),
        clip=fit(usual.clip, clips[samples], clips[references], truth[samples]),
    )


def _likeliest(
    usual: Correction, scores: np.ndarray, rests: np.ndarray, truth: np.ndarray, classes: Sequence[str], evidence: int
) -> Correction:
    """With each class counting alike, and all rows together as so many samples."""
    from scipy.optimize import minimize

    weights, start = evidence / len(set(truth)) / np.bincount(truth)[truth], np.array(astuple(usual)[:3])

    def correction(values: np.ndarray) -> Correction:
        return Correction(*[*values.tolist(), usual.floor])

    def cost(values: np.ndarray) -> float:
        of_truth = correction(values).apply(scores, rests, classes).numpy()[np.arange(len(truth)), truth]
        return PRIOR_WEIGHT * np.sum(np.log((values + 0.1) / (start + 0.1)) ** 2) - weights @ np.log(of_truth + 1e-9)

    best = minimize(cost, start, method="Nelder-Mead", bounds=BOUNDS, options={"xatol": 0.005, "fatol": 0.01})
    return correction(best.x.round(2))


def at_rest(scores: np.ndarray) -> np.ndarray:
    """[N, ..., classes] to their geometric mean, which a few frames of a smile move little."""
    mean = np.exp(np.log(np.maximum(scores, 1e-9)).mean(0))
    return mean / mean.sum(-1, keepdims=True)


def require_neutral(classes: Sequence[str]) -> None:
    if "neutral" not in classes:
        raise UserError(
            f"A reference shows a neutral face, and this model has no class named neutral: it has {', '.join(classes)}."
            " Leave the reference out, or use a model with that class."
        )

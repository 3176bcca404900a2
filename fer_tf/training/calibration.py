"""What is set after training: the lean towards common classes, and the temperature of the scores."""

import keras
import numpy as np

from fer_tf.nn.embedding import classifiers_of
from fer_tf.nn.scoring import tempered

TEMPERATURES = np.exp(np.linspace(-2, 2, 201, dtype=np.float32))
PRIOR_WEIGHT = 2.0  # Keeps a handful of validation samples, all of them right, from asking for certainty.


def rebalance(model: keras.Model, targets: np.ndarray, strength: float) -> None:
    """Divide each class's score by its share of the training targets, to that power (Menon et al. 2021)."""
    counts = targets.sum(0) + 1
    for layer in classifiers_of(model):
        layer.bias.assign_sub(strength * np.log(counts / counts.mean()))


def fit_temperature(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """For [samples, classes] validation scores, the temperature under which the truth is likeliest."""

    def cost(temperature: np.float32) -> float:
        of_truth = np.asarray(tempered(probabilities, temperature))[np.arange(len(truth)), truth]
        return PRIOR_WEIGHT * np.log(temperature) ** 2 - np.log(of_truth + 1e-9).sum()

    return float(min(TEMPERATURES, key=cost))

"""Section 3.3: a weighted sum of the four channels' scores, and the search for its weights."""

from itertools import product
from typing import Any

import keras
import numpy as np

from fer_tf.nn.layers import serializable

CHANNELS = ("cnn1", "cnn2", "cnn3", "cnn4")  # Face, face with L2, generated image, generated image with L2.
PAPER_WEIGHTS = (0.4, 0.4, 0.1, 0.1)  # The paper's w3, w4, w1 and w2.
# Equation 8: the 286 ways to give four channels tenths that sum to one.
GRID = np.array([tenths for tenths in product(range(11), repeat=4) if sum(tenths) == 10]) / 10
PRIOR_SUBJECTS = 0.5  # How many validation subjects the paper's weights count for.


@serializable
class Fusion(keras.layers.Layer):
    """Equation 7. The weights are searched for, not trained."""

    def build(self, shape: tuple) -> None:
        start = keras.initializers.Constant(PAPER_WEIGHTS)
        self.shares = self.add_weight(name="shares", shape=(len(CHANNELS),), initializer=start, trainable=False)

    def call(self, stacked: Any) -> Any:
        return keras.ops.sum(stacked * self.shares, -1)


def score_grid(probabilities: np.ndarray, truth: np.ndarray, subjects: int) -> np.ndarray:
    """For [4, samples, classes] validation scores, the mean log-likelihood of the truth at each point, with a prior.

    Accuracy would tie over much of the grid. Without the prior, one or two people's favourite channel would take all.
    """
    of_truth = probabilities[:, np.arange(len(truth)), truth]
    prior = np.log(GRID + 0.05) @ PAPER_WEIGHTS
    return np.log(GRID @ of_truth + 1e-9).mean(1) + prior * PRIOR_SUBJECTS / subjects

"""A network that reads a reference, bound to one person's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from fer_tf.inference.correction import at_rest
from fer_tf.inference.stream import Scorer, score_in_batches
from fer_tf.training.references import median_face, spread_frames
from fer_tf.vision.windows import scoring_starts


@dataclass(frozen=True)
class Measuring:
    """It scores that person's faces, as the plain scorer does anyone's."""

    plain: Scorer
    face: np.ndarray
    lean: Any = 0.0  # Log scores that are the person's, and no expression's.

    @staticmethod
    def of(clips: Sequence[np.ndarray], plain: Scorer) -> Measuring:
        """Over several expressions, the mean score is the person's lean. That of a single one is mostly its own.

        So the mean counts by the chance that two of the reference's frames get different labels.
        """
        bound = Measuring(plain, median_face(clips))
        scores = np.stack(score_in_batches(bound, list(spread_frames(clips))))
        variety = 1 - np.sum((np.bincount(scores.argmax(1)) / len(scores)) ** 2)
        return replace(bound, lean=variety * np.log(at_rest(scores)))

    def score_faces(self, faces: Any) -> np.ndarray:
        return softmax(np.log(np.asarray(self.plain.score_measured(faces, self.face)) + 1e-30) - self.lean, 1)

    def score_track(self, faces: Any, times: Any) -> np.ndarray:
        shown = scoring_starts(len(faces), self.plain.record.config).numpy()
        return at_rest(np.stack(score_in_batches(self, list(np.asarray(faces)[shown]))))

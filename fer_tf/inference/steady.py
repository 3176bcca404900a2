"""From one person's flickering scores to steady ones: speech and blinks change no label, and a second's smile does.

Each frame gets a state: a class's index, UNSURE or TURNED_AWAY. The states are the sequence that gathers the most
probability over time, when each change has a price.
"""

from typing import NamedTuple

import numpy as np

TURNED_AWAY, UNSURE = -2, -1
NO_ANSWER = ("turned_away", "unsure")  # Put after the classes, they give each state its name.
MAX_YAW = 45.0  # Degrees.
BRIDGED_S = 1.0  # An expression lasts through so short an absence.
SMOOTHING_S = 0.25  # The deviation of the kernel that smooths scores, within a state.


class Steadiness(NamedTuple):
    """Chosen with `benchmarks.episodes`."""

    change_s: float = 0.2  # The price of a change, in seconds of certainty.
    sure: float = 0.4  # Where no class stays above this, the state is UNSURE.


CHOSEN = Steadiness()
REFERENCED = Steadiness(sure=0.3)  # Corrected scores are flatter: a face at rest may get little more than that.


class Course(NamedTuple):
    """One person's frames."""

    times: np.ndarray
    spans: np.ndarray  # The seconds that each stands for.
    scores: np.ndarray
    states: np.ndarray

    def stretches(self) -> list[slice]:
        """Of one state each."""
        return _slices((np.diff(self.states) != 0) | _absences(self.times, self.spans))


def spans_of(times: np.ndarray) -> np.ndarray:
    """Each frame lasts until the next, unless frames are missing there."""
    steps = np.diff(times)
    usual = np.median(steps) if len(steps) else BRIDGED_S
    return np.append(np.where(steps > max(BRIDGED_S, 2 * usual), usual, steps), usual)[: len(times)]


def steady(
    times: np.ndarray, spans: np.ndarray, scores: np.ndarray, yaws: np.ndarray, by: Steadiness = CHOSEN
) -> Course:
    """Where a state is a class, that class also has the highest of the smoothed scores."""
    turned = np.abs(yaws[:, None]) > MAX_YAW
    gains = np.hstack([turned, np.where(turned, 0, by.sure), np.where(turned, 0, scores)]) * spans[:, None]
    paths = [_best_path(gains[visit], by.change_s) for visit in _slices(_absences(times, spans))]
    course = Course(times, spans, np.array(scores, np.float32), np.concatenate(paths) + TURNED_AWAY)
    for part in course.stretches():
        state = course.states[part.start]
        weights = spans[part] * np.where(turned[part, 0] & (state != TURNED_AWAY), 1e-6, 1)
        smooth = _smoothed(times[part], scores[part], weights)
        course.scores[part] = smooth if state < 0 else _led_by(state, smooth, np.average(scores[part], 0, weights))
    return course


def _best_path(gains: np.ndarray, price: float) -> np.ndarray:
    """Viterbi's algorithm."""
    totals = np.empty_like(gains)
    behind = np.zeros(gains.shape[1])
    for frame, gain in enumerate(gains):
        behind = np.maximum(behind, -price) + gain
        totals[frame] = behind = behind - behind.max()
    path = totals.argmax(1)
    for frame in range(len(path) - 2, -1, -1):
        if totals[frame, path[frame + 1]] >= -price:
            path[frame] = path[frame + 1]
    return path


def _smoothed(times: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = scores * weights[:, None]
    sums = weighted.copy()
    for shift in range(1, len(times)):
        apart = (times[shift:] - times[:-shift])[:, None] / SMOOTHING_S
        if apart.min() > 3:
            break
        kernel = np.exp(-(apart**2) / 2)
        sums[shift:] += kernel * weighted[:-shift]
        sums[:-shift] += kernel * weighted[shift:]
    return sums / sums.sum(1, keepdims=True)


def _led_by(state: int, scores: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Where another class leads for a moment, draw the scores towards the stretch's mean, in which `state` does."""
    ahead = np.maximum(scores - scores[:, [state]], 0)
    pull = np.minimum(2 * (ahead / (ahead + np.maximum(mean[state] - mean, 1e-9))).max(1, keepdims=True), 1)
    return scores + pull * (mean - scores)


def _absences(times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return times[1:] - (times + spans)[:-1] > BRIDGED_S


def _slices(breaks: np.ndarray) -> list[slice]:
    """From whether each frame is parted from the next."""
    starts = [0, *(np.flatnonzero(breaks) + 1).tolist()]
    return list(map(slice, starts, [*starts[1:], len(breaks) + 1], strict=True))

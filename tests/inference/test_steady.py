from itertools import product

import numpy as np
import pytest

from fer_tf.inference.steady import CHOSEN, TURNED_AWAY, UNSURE, spans_of, steady

CALM, SMILE, OPEN_MOUTH, TORN = [0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.1, 0.05, 0.85], [0.34, 0.33, 0.33]


def course_of(fps, *parts):
    """Each part is its seconds, its scores and perhaps a yaw. Scores of None are an absence."""
    frames = [(scores, *(yaw or [0])) for seconds, scores, *yaw in parts for _ in range(round(seconds * fps))]
    places, scores, yaws = zip(*((n, *frame) for n, frame in enumerate(frames) if frame[0]), strict=True)
    times = np.array(places) / fps
    return steady(times, spans_of(times), np.array(scores), np.array(yaws))


def story(course):
    return [(course.states[part.start], round(course.spans[part].sum(), 2)) for part in course.stretches()]


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_speech_and_blinks_make_no_episode_and_a_seconds_smile_does(fps):
    speech = [(0.6, CALM), (0.2, OPEN_MOUTH)] * 5
    assert story(course_of(fps, *speech, (1, CALM), (1, SMILE), (1, CALM))) == [(0, 5), (1, 1), (0, 1)]


def test_a_turned_head_and_an_unsure_answer_are_not_neutral():
    course = course_of(5, (2, CALM), (2, CALM, 70), (2, CALM), (4, TORN))
    assert story(course) == [(0, 2), (TURNED_AWAY, 2), (0, 2), (UNSURE, 4)]


def test_an_episode_lasts_through_a_moment_out_of_sight_but_not_through_a_long_absence():
    assert len(course_of(5, (2, SMILE), (0.6, None), (2, SMILE)).stretches()) == 1
    assert story(course_of(5, (2, SMILE), (9, None), (2, SMILE))) == [(1, 2), (1, 2)]


def test_a_frame_every_ten_seconds_stands_for_ten_seconds():
    assert story(course_of(0.1, (30, CALM), (10, SMILE))) == [(0, 30), (1, 10)]


@pytest.mark.parametrize("seed", range(30))
def test_any_scores_stay_probabilities_and_agree_with_their_label(seed):
    random = np.random.default_rng(seed)
    count = int(random.choice([1, 2, 200]))
    times = np.cumsum(random.choice([0.03, 0.2, 3], count, p=[0.5, 0.48, 0.02]))
    scores = random.dirichlet([0.3] * 4, count // 7 + 1).repeat(7, 0)[:count] + random.dirichlet([0.2] * 4, count)
    course = steady(times, spans_of(times), scores / 2, random.normal(0, 30, count))
    np.testing.assert_allclose(course.scores.sum(1), 1, atol=1e-5)
    named = course.states >= 0
    assert (course.scores >= 0).all() and (course.scores.argmax(1) == course.states)[named].all()
    assert [n for part in course.stretches() for n in range(count)[part]] == list(range(count))


@pytest.mark.parametrize("seed", range(5))
def test_no_other_sequence_of_labels_gathers_more(seed):
    scores, times = np.random.default_rng(seed).dirichlet([0.3] * 2, 7), np.arange(7) * 0.4
    gains = 0.4 * np.column_stack([scores, [CHOSEN.sure] * 7])

    def worth(states):
        return gains[range(7), states].sum() - CHOSEN.change_s * np.count_nonzero(np.diff(states))

    best = max(map(worth, product([0, 1, UNSURE], repeat=7)))
    assert worth(steady(times, spans_of(times), scores, np.zeros(7)).states) == pytest.approx(best)

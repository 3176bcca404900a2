"""`predict --per clip` on long tracks, with a scorer that names the strongest expression, as a model of clips does."""

from types import SimpleNamespace

import numpy as np
import pytest
from tiny import tiny_config

from fer_tf.inference.record import Record
from fer_tf.inference.tracks import CLIP_S, score_tracks
from fer_tf.vision.follower import Sightings

FPS = 12


def scored(smiles, method="static"):
    """The one track's scores for neutral and happiness, and how many faces each call was given."""
    calls = []

    def score_track(faces, times):
        calls.append(len(faces))
        return [0.1, 0.9] if faces.any() else [0.8, 0.2]

    def sighting(time_s, smile):
        return Sightings(np.array([0]), [time_s], np.ones((1, 4)), np.array([[smile]]), np.zeros((1, 2)), None)

    scorer = SimpleNamespace(record=Record([], tiny_config(method=method), []), score_track=score_track)
    scorer.score_faces = lambda faces: calls.append(len(faces)) or np.where(faces, [0.1, 0.9], [0.8, 0.2])
    (track,) = score_tracks(((n / FPS, sighting(n / FPS, smile), None) for n, smile in enumerate(smiles)), scorer)
    return track.scores().tolist(), calls


def test_a_few_seconds_are_one_clip():
    assert scored([0] * 50 + [1] * 5) == ([0.1, 0.9], [55])


@pytest.mark.parametrize(("minutes", "method"), [(1, "two-stream"), (10, "static")])
@pytest.mark.parametrize(("usual", "expected"), [(0, [0.8, 0.2]), (1, [0.1, 0.9])])
def test_a_long_track_gets_what_it_mostly_shows_and_is_never_held_whole(minutes, method, usual, expected):
    smiles = ([usual] * 340 + [1 - usual] * 40 + [usual] * 340) * minutes
    scores, calls = scored(smiles, method)
    assert scores == pytest.approx(expected, abs=0.01)
    assert sum(calls) == len(smiles) and max(calls) <= CLIP_S * FPS

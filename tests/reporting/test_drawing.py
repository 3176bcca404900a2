import numpy as np
import pytest

from fer_tf.inference.face import Face
from fer_tf.inference.steady import Course
from fer_tf.media import Frame
from fer_tf.reporting import annotation
from fer_tf.reporting.drawing import BAND_WIDTH, annotate, band, clock, palette, timeline

CLASSES = ["happiness", "neutral", "pain"]


def face(label, time_s=None, track=None):
    return Face((40, 40, 60, 60), {name: 0.9 if name == label else 0.05 for name in CLASSES}, None, time_s, track)


@pytest.mark.parametrize("background", [(0, 0, 0), (255, 255, 255), *palette(CLASSES).tolist()])
def test_a_box_shows_on_any_background(background):
    drawn = annotate(np.full((140, 140, 3), background, np.uint8), [face("neutral")])
    assert np.abs(drawn[70, 35:48].mean(1) - np.mean(background)).max() > 120


def test_the_timeline_has_a_lane_for_every_track():
    figure = timeline([face("neutral", time_s, track) for track in range(30) for time_s in (0, 0.2)])
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == [f"#{n}" for n in range(30)]


def test_a_band_shows_each_label_at_its_time_and_nothing_out_of_sight():
    course = Course(np.array([0.0, 1, 3]), np.ones(3), np.eye(3)[[0, 1, 1]], np.array([0, 1, -1]))
    colours = palette(CLASSES).tolist()
    middles = band(course, CLASSES, 0, 4)[0, BAND_WIDTH // 8 :: BAND_WIDTH // 4]
    assert middles.tolist() == [colours[0], colours[1], [255] * 3, colours[-1]]


def test_an_expression_keeps_its_colour_and_no_two_states_share_one():
    many = palette([*"abcdefghij", "neutral"]).tolist()
    assert many[10] == palette(CLASSES)[1].tolist() and len(set(map(tuple, many))) == 13


def test_times_read_as_on_a_player():
    assert list(map(clock, [0, 59.6, 3725])) == ["0:00", "1:00", "1:02:05"]


def test_predict_draws_steady_labels():
    labels = ["neutral"] * 20 + ["pain"] + ["neutral"] * 40 + ["happiness"] * 10 + ["neutral"] * 20
    drawn = []
    delayed = annotation._Delayed(annotation.Film(lambda _, tags: drawn.append(tags[0].text.split()[1]), None))
    for number, label in enumerate(labels):
        delayed.add(Frame(number / 10, None), [face(label, number / 10, 0)])
    delayed.draw_until(np.inf)
    assert drawn == [label.replace("pain", "neutral") for label in labels]

"""From raw scores that are known to the three tables and the report."""

import re
from dataclasses import replace

import numpy as np
import pytest

from fer_tf.analysis.annotating import tags_at
from fer_tf.analysis.findings import findings_of
from fer_tf.analysis.folder import write_folder
from fer_tf.analysis.footage import Footage
from fer_tf.analysis.page import render
from fer_tf.analysis.settings import Settings
from fer_tf.analysis.study import Recording, Study
from fer_tf.inference.storage import Stored
from fer_tf.vision.appearance import APPEARANCE_SHAPE

RECORD = replace(Stored.load("default").record, classes=["happiness", "neutral", "sadness"])
SMILE, CALM, GLUM, TORN = [0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.02, 0.18, 0.8], [0.33, 0.34, 0.33]


def study_of(scores, yaws=0, rest=None, source="a.mp4", record=RECORD):
    """One person at 5 frames a second, who drifts to the right."""
    steps = np.arange(count := len(scores))
    boxes, angles = np.float32(steps[:, None] * [10, 0, 0, 0] + [0, 0, 50, 50]), np.zeros((count, 2), np.float32)
    angles[:, 0] = yaws
    looks, pictures = np.ones((1, *APPEARANCE_SHAPE), np.float32), np.array([b"picture"] * count)
    footage = Footage(6 * steps, steps / 5, steps, 0 * steps, boxes, angles, np.float32(scores), looks, steps, pictures)
    found = findings_of(footage, record, rest, count / 5)
    return Study([Recording(source, lambda: found)], record.classes, Settings(reference=rest))


def test_episodes_and_shares_tell_the_story():
    scores = [CALM] * 10 + [SMILE] * 10 + [CALM] * 10 + [TORN] * 20
    scores[14] = [0.99, 0.005, 0.005]
    study = study_of(scores, [0] * 20 + [80] * 10 + [0] * 20)
    assert study.episodes.iloc[:, :5].to_numpy().tolist() == [
        ["a.mp4", 1, "neutral", 0, 2],
        ["a.mp4", 1, "happiness", 2, 4],
    ]
    assert study.episodes.peak_s[1] == 2.8 and study.episodes.confidence[1] == pytest.approx(0.91, abs=0.01)
    (row,) = study.people.to_dict("records")
    shares = {"happiness": 0.2, "neutral": 0.2, "sadness": 0, "turned_away": 0.2, "unsure": 0.4}
    assert (row["first_s"], row["last_s"], row["seen_s"]) == (0, 10, 10)
    assert {name: row[f"share_{name}"] for name in shares} == shares
    assert study.frames.status.tolist() == ["ok"] * 20 + ["turned_away"] * 10 + ["unsure"] * 20
    assert study.frames.label.isna().tolist() == [False] * 20 + [True] * 30
    assert study.recordings[0].findings().moments.tolist() == [14]


def test_a_reference_takes_a_resting_look_away_and_is_never_assumed():
    scores = [GLUM] * 40 + [SMILE] * 5
    assert study_of(scores).episodes.label.tolist() == ["sadness", "happiness"]
    assert study_of(scores, rest=(0, 2)).episodes.label.tolist() == ["neutral", "happiness"]
    absent = study_of(scores, rest=(20, 30))
    assert absent.episodes.label[0] == "sadness" and absent.people.referenced.tolist() == [False]
    assert "not corrected" in render(absent, RECORD)


def test_a_face_at_rest_is_neutral_and_not_unsure_however_sure_the_model_was():
    record = Stored.load("default").record
    calm = [float(name == "neutral") for name in record.classes]
    for scores in (calm, [1 / len(calm)] * len(calm)):
        assert study_of([scores] * 10, rest=(0, 1), record=record).people.share_neutral.tolist() == [1]


def test_a_box_glides_between_sampled_frames_and_ends_with_them():
    found = study_of([SMILE] * 5).recordings[0].findings()
    (tag,) = tags_at(0.3, found, RECORD.classes)
    assert tag.box == pytest.approx([15, 0, 50, 50]) and tag.text == "#1 happiness 90%"
    assert not list(tags_at(1.5, found, RECORD.classes))


def test_names_stay_text_and_the_page_needs_no_other_file(tmp_path):
    record = replace(RECORD, classes=["=<u>joy", "neutral", "$행복$"])
    study = study_of([SMILE] * 5, source="=<script>\r.mp4", record=record)
    write_folder(tmp_path, study, record)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page and "<u>" not in page and "=&lt;script&gt;" in page
    assert set(re.findall(r'(?:src|href)="(#|data:|[^"]*)', page)) == {"#", "data:"}
    assert b"\"'=<script>\r.mp4\",1,'=<u>joy," in (tmp_path / "episodes.csv").read_bytes()
    study.plot().savefig(tmp_path / "plot.png")

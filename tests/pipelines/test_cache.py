import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trees
from tiny import face_clip, prepare, tiny_config

from fer_tf.datasets import Sample, open_dataset
from fer_tf.pipelines.batches import clips_of, scoring_batches, training_batches
from fer_tf.pipelines.items import look_up, usable
from fer_tf.vision import follower

CONFIG = tiny_config()
SETTINGS = CONFIG.preprocess


@pytest.fixture
def sample(tmp_path, monkeypatch):
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path / "cache"))
    trees.write_mp4(tmp_path / "a.mp4", face_clip(0, "happiness"))
    return Sample("a.mp4", tmp_path / "a.mp4", "happiness")


def test_a_clip_is_reused_until_its_content_or_the_settings_change(sample, tmp_path):
    assert prepare([sample], SETTINGS)[0].frames == 6
    moved = replace(sample, media=Path(shutil.copy(sample.media, tmp_path / "b.mp4")))
    assert look_up([moved], SETTINGS)[0].status == "ok"
    assert look_up([sample], replace(SETTINGS, flow_bound=1.0))[0].status == "pending"
    trees.write_mp4(sample.media, face_clip(1, "happiness"))
    assert look_up([sample], SETTINGS)[0].status == "pending"


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:999] + bytes([b[999] ^ 1]) + b[1000:]]
)
def test_a_damaged_record_is_made_again(sample, damage):
    path = Path(prepare([sample], SETTINGS)[0].path)
    before = next(clips_of(look_up([sample], SETTINGS), CONFIG).as_numpy_iterator())
    path.write_bytes(damage(path.read_bytes()))
    assert look_up([sample], SETTINGS)[0].status == "pending"
    np.testing.assert_equal(next(clips_of(prepare([sample], SETTINGS), CONFIG).as_numpy_iterator()), before)


def test_a_clip_past_the_limit_is_refused(sample, monkeypatch):
    monkeypatch.setattr(follower, "MAX_FRAMES", 3)
    (item,) = prepare([sample], SETTINGS)
    assert item.status == "unreadable" and "over the limit" in item.outcome.reason


def test_bad_clips_get_a_status_and_every_label_stays_with_its_clip(sheet):
    dataset = open_dataset(str(sheet))
    items = prepare(dataset.samples, SETTINGS)
    failed = {item.sample.source: item.status for item in items if item.status != "ok"}
    assert failed == {"clips/=broken.mp4": "unreadable", "clips/<b>blank.mp4": "no_face"}

    config = tiny_config(augment={"flip": False, "shift": 0, "zoom": 0, "contrast": 0, "erase": 0, "mixup": 0})
    clips = list(clips_of(usable(items), config).as_numpy_iterator())
    for batch in training_batches(usable(items), dataset.classes, config).from_epoch(0).take(5).as_numpy_iterator():
        for face, target in zip(batch["face"], batch["target"], strict=True):
            nearest = np.argmin([np.abs(clip["lit"] - face).mean((1, 2, 3)).min() for clip in clips])
            assert usable(items)[nearest].sample.label == dataset.classes[target.argmax()]


def test_an_epoch_depends_on_its_number_and_scoring_on_nothing(sheet):
    dataset = open_dataset(str(sheet))
    items = usable(prepare(dataset.samples, SETTINGS))
    batches = training_batches(items, dataset.classes, CONFIG)
    unbroken = list(batches.from_epoch(0).take(batches.steps_per_epoch + 1).as_numpy_iterator())
    np.testing.assert_equal(next(batches.from_epoch(1).as_numpy_iterator()), unbroken[-1])
    assert not np.array_equal(unbroken[0]["face"], unbroken[-1]["face"])
    np.testing.assert_equal(*(list(scoring_batches(items, CONFIG).as_numpy_iterator()) for _ in range(2)))

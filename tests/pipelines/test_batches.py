import numpy as np
import pytest
import tensorflow as tf
from tiny import tiny_config

from fer_tf.datasets import Sample
from fer_tf.pipelines import batches, cache
from fer_tf.pipelines.augment import augment
from fer_tf.pipelines.items import Prepared


def test_every_frame_of_long_clips_is_spread_over_the_epoch(tmp_path, monkeypatch):
    """SAMM under `paper`, to scale: memory holds the frames of eight clips."""
    plain = dict.fromkeys(["shift", "zoom", "contrast", "erase"], 0)
    every = {"frames": "every", "window": 1}
    config = tiny_config(method="static", sampling=every, augment=plain, train={"batch_size": 32})
    monkeypatch.setattr(batches, "MIXING_BYTES", 8 * 74 * 48**2 * (3 + 2 * config.sampling.window))
    items, outcome = [], cache.Outcome("ok", 74)
    for number in range(40):
        faces = np.arange(74, dtype=np.uint8).repeat(48**2)  # A frame's grey level is its number.
        cache.write(path := tmp_path / str(number), cache.encode(outcome, {"face": faces.tobytes()}))
        items.append(Prepared(Sample("", path, str(number)), "", str(path), outcome))
    epoch = batches.training_batches(items, [item.sample.label for item in items], config)
    drawn = list(epoch.from_epoch(0).take(epoch.steps_per_epoch).as_numpy_iterator())
    clips, frames = np.array([(b["target"].argmax(1), b["face"][:, 24, 24, 0].round()) for b in drawn]).swapaxes(0, 1)
    assert len(set(zip(clips.ravel(), frames.ravel(), strict=True))) == clips.size == 40 * 74 // 32 * 32
    assert np.mean([len(set(batch)) for batch in clips]) > 20  # A perfect shuffle gives 22.
    assert len(set(clips[:10].ravel())) > 30 and np.ptp(frames, 1).min() > 37


@pytest.mark.parametrize("mixup", [0, 0.5])
def test_a_still_has_no_motion_whatever_it_is_blended_with(mixup):
    settings = tiny_config(augment={"still_share": 0.3, "mixup": mixup}).augment
    windows = {"face": tf.ones([1000, 8, 8, 1]), "motion": tf.ones([1000, 8, 8, 4])}
    motion = augment(windows, settings, tf.constant([0, 0]))["motion"].numpy()
    assert np.mean(~motion.any((1, 2, 3))) == pytest.approx(0.3, abs=0.04)


def test_what_a_picture_was_meant_to_show_is_a_second_target(tmp_path):
    outcome = cache.Outcome("ok", 1)
    cache.write(path := tmp_path / "face", cache.encode(outcome, {"face": bytes(48**2)}))
    items = [Prepared(Sample("", path, "neutral", intended="fear"), "", str(path), outcome)] * 2
    config = tiny_config(method="static", sampling={"window": 1}, augment={"mixup": 0})
    batch = next(batches.training_batches(items, ["fear", "neutral"], config).from_epoch(0).as_numpy_iterator())
    assert (batch["target"].tolist(), batch["clip_target"].tolist()) == ([[0, 1]] * 2, [[1, 0]] * 2)

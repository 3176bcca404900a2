from dataclasses import replace

import numpy as np
from tiny import LEAD, build_model, prepare, tiny_config

from fer_tf.config import merge
from fer_tf.datasets import open_dataset
from fer_tf.methods.two_stream import method as methods
from fer_tf.nn.weights import weights_of
from fer_tf.pipelines.items import usable
from fer_tf.training.classifier import adam
from fer_tf.training.split import TrainingSide


def changed(before, after):
    return {name.split("_")[0] for name in before if not np.array_equal(before[name], after[name])}


def test_the_motion_stream_trains_alone_and_then_stays_as_it_is(sheet, tmp_path, monkeypatch):
    config = tiny_config(**merge(LEAD, {"train": {"epochs": 1, "mixed_precision": True}}))
    data, train_motion, stages = open_dataset(str(sheet)), methods.train_motion, []

    def watched(model, *rest):
        assert model.get_layer("static_stem").compute_dtype == "bfloat16"
        stages.append(weights_of(model))
        history = train_motion(model, *rest)
        stages.append(weights_of(model))
        return history

    monkeypatch.setattr(methods, "train_motion", watched)
    side = TrainingSide(usable(prepare(data.samples, config.preprocess)), [], data.classes)
    weights, histories, _ = methods.TwoStream().train(side, config, tmp_path, None, {})
    assert {stage: len(epochs) for stage, epochs in histories.items()} == {"motion stream": 2, "classifier": 1}
    assert changed(*stages) == {"motion"}
    assert changed(stages[1], weights) == {"static", "shared", "attention", "classifier/kernel", "classifier/bias"}
    assert {value.dtype.name for value in weights.values()} == {"float32"}


def test_there_is_no_lead_without_motion():
    for change in ({"augment": {"still_share": 1.0}}, {"two_stream": {"motion": False}}):
        config = tiny_config(**LEAD | change)
        assert not config.motion_goes_first


def test_weight_decay_spares_the_shared_weights():
    config = tiny_config()
    network, optimizer = build_model(config, 3), adam(replace(config.train, warmup=0.0, weight_decay=10.0), 1)
    network.set_weights([np.ones_like(each) for each in network.get_weights()])
    before = weights_of(network)
    optimizer.apply([np.zeros(each.shape, np.float32) for each in network.trainable_weights], network.trainable_weights)
    decayed = changed(before, weights_of(network))
    assert "static" in decayed and "shared" not in decayed

from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf
from tiny import LEAD, build_model, tiny_config

from fer_tf.methods.four_channel.cyclegan import InstanceNorm
from fer_tf.methods.resolving import resolve
from fer_tf.methods.two_stream.network import SharedWeights
from fer_tf.nn.layers import BatchNorm, folded
from fer_tf.nn.scoring import run_model
from fer_tf.nn.weights import weights_of

RNG = np.random.default_rng(0)
WINDOWS = {"face": RNG.uniform(0, 255, (3, 48, 48, 1)), "motion": RNG.uniform(-127, 127, (3, 48, 48, 4))}


def of_kind(model, kind, prefix=""):
    return [layer for layer in model.layers if isinstance(layer, kind) and layer.name.startswith(prefix)]


def test_the_paper_network_has_the_published_shape():
    model = build_model(resolve({"dataset": "x", "preset": "paper"}), 7)
    assert model.input["motion"].shape == (None, 224, 224, 20)
    for stream in ("static", "motion"):
        shapes = [(layer.kernel_size[0], layer.filters) for layer in of_kind(model, keras.layers.Conv2D, stream)]
        assert shapes == [(7, 96), (5, 256)] + [(3, 512)] * 6
    shared = of_kind(model, SharedWeights)
    assert [layer.w.shape[0] for layer in shared] == [224, 56, 28, 14, 7]
    assert not any(layer.w.numpy().any() for layer in shared)
    assert model.output["attention"].shape == (None, 224, 224, 1)


def test_both_streams_train_the_same_input_weights():
    model = build_model(tiny_config(), 3)
    with tf.GradientTape(persistent=True) as tape:
        outputs = run_model(model, WINDOWS)
    for layer in of_kind(model, SharedWeights):
        for stream in ("static_logits", "motion_logits"):
            assert tape.gradient(outputs[stream], layer.w.value).numpy().any()


@pytest.mark.parametrize(
    ("switch", "gone"),
    [("static", "static"), ("motion", "motion"), ("shared_weights", "shared"), ("attention", "attention")],
)
def test_an_ablation_removes_its_part_alone(switch, gone):
    full, ablated = (build_model(tiny_config(two_stream={switch: on, "stream_loss": 0}), 3) for on in (True, False))
    names = [{weight.path for weight in model.weights} for model in (full, ablated)]
    assert names[1] == {name for name in names[0] if not name.startswith(gone)} != names[0]
    np.testing.assert_allclose(np.sum(run_model(ablated, WINDOWS)["probabilities"], 1), 1, atol=1e-5)


def test_the_four_channels_have_the_published_shape():
    model = build_model(resolve({"dataset": "x", "method": "four-channel", "preset": "paper"}), 6)
    assert model.input["face"].shape == model.output["generated"].shape == (None, 299, 299, 3)
    assert len(of_kind(model, keras.layers.MaxPooling2D)) == 4 * 5
    for name in ("cnn1", "cnn2", "cnn3", "cnn4"):
        convolutions = of_kind(model, keras.layers.Conv2D, name)
        assert len(convolutions) == 17 and convolutions[0].input.shape == (None, 48, 48, 1)
        assert len(of_kind(model, keras.layers.Dense, name)) == 1


def test_only_the_even_channels_are_l2_constrained_and_fusion_is_a_weighted_sum():
    model = build_model(tiny_config(method="four-channel"), 3)
    features = keras.Model(model.input, [model.get_layer(f"cnn{n}_classifier").input for n in (1, 2, 3, 4)])
    norms = [np.linalg.norm(x, axis=1) for x in features({"face": WINDOWS["face"]}, training=True)]
    assert [bool(np.allclose(norm, 12, atol=0.01)) for norm in norms] == [False, True, False, True]
    model.get_layer("fusion").shares.assign([0.1, 0.2, 0.3, 0.4])
    outputs = run_model(model, WINDOWS)
    channels = np.stack([outputs[f"cnn{n}_probabilities"] for n in (1, 2, 3, 4)], -1)
    np.testing.assert_allclose(outputs["probabilities"], channels @ [0.1, 0.2, 0.3, 0.4], atol=1e-6)
    np.testing.assert_allclose(outputs["paper_weights_probabilities"], channels @ [0.4, 0.4, 0.1, 0.1], atol=1e-6)


def test_our_normalisations_equal_those_of_keras():
    x = RNG.normal(3, 2, (2, 3, 3, 5)).astype(np.float32)
    ours, theirs = BatchNorm(), keras.layers.BatchNormalization(momentum=0.9)
    for training in (True, False):
        np.testing.assert_allclose(ours(x, training=training), theirs(x, training=training), atol=1e-4)
    np.testing.assert_allclose(InstanceNorm()(x), keras.layers.GroupNormalization(-1, epsilon=1e-5)(x), atol=1e-4)


def test_a_model_trained_on_photos_ignores_motion():
    model = build_model(tiny_config(augment={"still_share": 1}), 3)
    still = WINDOWS | {"motion": 0 * WINDOWS["motion"]}
    np.testing.assert_array_equal(run_model(model, WINDOWS)["logits"], run_model(model, still)["logits"])


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "two-stream", "two_stream": {"lrn": True, "attention": False}},
        {"method": "two-stream", "backbone": "resnet", "resnet": {"width": 2}},
        {"method": "four-channel", "preset": "paper", "preprocess": {"size": 51}},
        {"method": "static"},
    ],
    ids=lambda settings: settings["method"],
)
def test_a_network_is_an_ordinary_keras_model(settings, tmp_path):
    model = build_model(tiny_config(**settings), 3)
    model.set_weights([RNG.uniform(0.05, 0.2, each.shape) * RNG.choice([1, 2]) + each for each in model.get_weights()])
    model.save(tmp_path / "x.keras")
    inputs = {name: RNG.uniform(0, 127, (2, *part.shape[1:])) for name, part in model.input.items()}
    ours, loaded = (each(inputs) for each in (model, keras.saving.load_model(tmp_path / "x.keras", safe_mode=True)))
    for name, output in ours.items():
        assert np.isfinite(output).all()
        np.testing.assert_array_equal(loaded[name], output)


@pytest.mark.parametrize("settings", [{"method": "four-channel"}, LEAD, {"two_stream": {"batch_norm": False}}], ids=str)
def test_folding_the_normalisations_changes_no_answer(settings):
    build = partial(build_model, tiny_config(**settings), 3)
    model = build()
    model.set_weights([each + RNG.uniform(0, 0.3, each.shape) * (each.ndim == 1) for each in model.get_weights()])
    plain = folded(build, weights_of(model))
    assert not of_kind(plain, BatchNorm)
    for name, output in run_model(model, WINDOWS).items():
        np.testing.assert_allclose(run_model(plain, WINDOWS)[name], output, rtol=1e-3, atol=1e-3)

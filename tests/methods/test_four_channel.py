from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
import trees
from tiny import build_model, face_clip, prepare, tiny_config

from fer_tf import experiment
from fer_tf.config import Augment
from fer_tf.datasets import open_dataset
from fer_tf.methods.four_channel.cyclegan import build_cyclegan, cyclegan_losses
from fer_tf.methods.four_channel.fusion import CHANNELS, GRID, score_grid
from fer_tf.methods.four_channel.interclass import interclass_images
from fer_tf.methods.four_channel.measured import channel_batches, mixed_forward
from fer_tf.methods.four_channel.pairs import pair_up
from fer_tf.nn.scoring import run_model
from fer_tf.nn.weights import weights_of
from fer_tf.pipelines.batches import clips_of
from fer_tf.pipelines.items import usable
from fer_tf.training.classifier import first_network
from fer_tf.training.split import Neutrals, TrainingSide
from fer_tf.training.strategy import precision

CONFIG = tiny_config(method="four-channel")


@pytest.mark.parametrize("loss", ["log", "least-squares"])
def test_the_losses_follow_the_equations(loss):
    rng = np.random.default_rng(0)
    x, y = (rng.uniform(0, 255, (2, 48, 48, channels)).astype(np.float32) for channels in (1, 3))
    gan = build_cyclegan(CONFIG)
    for judge in (gan.d_x, gan.d_y):  # Away from zero, where real and fake would cost the same.
        judge.set_weights([rng.normal(0, 0.3, weights.shape) for weights in judge.get_weights()])
    k, r, d_x, d_y = (lambda images, network=network: network(images).numpy() for network in gan)

    def real(out):
        return np.mean(-np.log(1 / (1 + np.exp(-out))) if loss == "log" else (out - 1) ** 2)

    def fake(out):
        return np.mean(-np.log(1 - 1 / (1 + np.exp(-out))) if loss == "log" else out**2)

    cycle = (np.abs(r(k(x)) - x).mean() + np.abs(k(r(y)) - y).mean()) / 127.5
    generator = real(d_y(k(x))) + real(d_x(r(y))) + 10 * cycle + 3 * np.abs(k(x) - y).mean() / 127.5
    discriminator = real(d_y(y)) + fake(d_y(k(x))) + real(d_x(x)) + fake(d_x(r(y)))
    found = cyclegan_losses(gan, x, y, replace(CONFIG.gan, loss=loss, paired_weight=3.0))
    assert np.mean(found["generator_loss"]) == pytest.approx(generator, rel=1e-4)
    assert np.mean(found["discriminator_loss"]) == pytest.approx(discriminator, rel=1e-4)


def test_the_flow_image_of_a_dropped_jaw_points_down():
    neutral = face_clip(0, "neutral")[0][40:136:2, 32:128:2]
    dropped = neutral.copy()
    dropped[34:, 16:32] = neutral[32:-2, 16:32]
    config = tiny_config(method="four-channel", gan={"image": "tvl1"})
    x, y, magnitude = interclass_images(tf.constant(neutral[None]), tf.constant(dropped[None]), config, False)[
        0, 38, 24
    ]
    assert abs(x - 127.5) < 20 and y > 170 and magnitude > 85


def test_other_light_on_the_reference_changes_the_image_far_less_than_an_expression_does():
    neutral, smile = (
        np.float32(face_clip(0, label)[-1][None, 40:136:2, 32:128:2]) for label in ("neutral", "happiness")
    )
    relit = neutral * np.linspace(0.4, 0.8, 48, dtype=np.float32)[:, None]
    light, expression = (
        interclass_images(neutral, each, CONFIG, False)[0, 26:44, 12:36] - 127.5 for each in (relit, smile)
    )
    assert np.abs(light).mean() < np.abs(expression).mean() / 3


@pytest.fixture(scope="module")
def side(sheet):
    data = open_dataset(str(sheet))
    return TrainingSide(usable(prepare(data.samples, CONFIG.preprocess)), [], data.classes)


def with_augment(**changes):
    return replace(CONFIG, augment=replace(Augment(flip=False), **changes), train=replace(CONFIG.train, batch_size=12))


def first(batches):
    return next(batches.from_epoch(0).as_numpy_iterator())


def test_the_generators_targets_move_with_the_face_and_keep_out_its_light(side):
    plain, changed = (
        first(pair_up(side.train, side.neutrals, config).for_training(side.classes))
        for config in (with_augment(), with_augment(flip=True, contrast=0.5))
    )
    assert np.abs(plain["face"].mean((1, 2, 3)) - changed["face"].mean((1, 2, 3))).mean() > 5
    mirrored = 127.5 + (plain["interclass"][:, :, ::-1] - 127.5) * [-1, 1, 1]
    misses = np.array([np.abs(changed["interclass"] - each).max((1, 2, 3)) for each in (plain["interclass"], mirrored)])
    assert misses.min(0).max() < 0.1 and set(misses.argmin(0)) == {0, 1}


def test_mixup_is_for_the_static_channels_and_the_flow_channels_read_either_image(side):
    plain, batch = (first(channel_batches(side, with_augment(mixup=share))) for share in (0.0, 0.5))
    for name in ("unblended", "interclass", "target"):
        np.testing.assert_array_equal(batch[name], plain[name])
    assert not np.allclose(batch["face"], plain["face"]) and not np.allclose(batch["cnn2_target"], batch["target"])
    assert 0 < batch["measures"].sum() < 12 and "cnn3_target" not in batch
    forward, batch = mixed_forward(build_model(CONFIG, 3)), tf.nest.map_structure(tf.constant, batch)
    with tf.GradientTape() as tape:
        tape.watch(batch["interclass"])
        loss = forward(batch)["cnn3_logits"] ** 2
    assert np.any(tape.gradient(loss, batch["interclass"]), (1, 2, 3)).tolist() == batch["measures"].numpy().tolist()


def test_default_starts_all_four_channels(sheet):
    plan = experiment.plan(sheet, method="four-channel")
    weights = weights_of(first_network(build_model, plan.dataset.classes, plan.config, plan.inherited.start.as_start()))
    for channel in CHANNELS:
        name = "layer3_1_conv2/kernel"
        np.testing.assert_array_equal(weights[f"{channel}_{name}"], plan.inherited.start.weights[f"cnn_{name}"])


def test_a_template_is_the_mean_difference_from_each_subjects_own_neutral_face(tmp_path):
    config = tiny_config(method="four-channel", gan={"image": "difference"}, sampling={"frames": "every"})
    dataset = open_dataset(*trees.build_baum(tmp_path, lambda *take: face_clip(*take)[-1:]))
    items, references = (prepare(samples, config.preprocess) for samples in (dataset.samples, dataset.references))
    face = {
        item: np.float32(clip["face"][0])
        for item, clip in zip(items + references, clips_of(items + references, config), strict=True)
    }
    neutral = {item.sample.subject: face[item] for item in references}
    templates, counts = pair_up(items, Neutrals(references), config).templates(dataset.classes)
    assert counts.tolist() == [4, 4, 4]
    for name, template in zip(dataset.classes, templates, strict=True):
        differences = [abs(face[item] - neutral[item.sample.subject]) for item in items if item.sample.label == name]
        np.testing.assert_allclose(template, np.mean(differences, 0), atol=1e-3)


def test_the_search_covers_the_grid_and_finds_the_useful_channel():
    assert len(np.unique(GRID, axis=0)) == 286 and np.allclose(GRID.sum(1), 1)
    truth = np.arange(30) % 3
    scores = np.random.default_rng(0).dirichlet([5, 5, 5], (4, 30))
    scores[2] = np.eye(3)[truth]
    assert GRID[score_grid(scores, truth, subjects=30).argmax()].tolist() == [0, 0, 1, 0]
    assert GRID[score_grid(scores[[0] * 4], truth, subjects=2).argmax()].tolist() == [0.4, 0.4, 0.1, 0.1]


@pytest.mark.parametrize("image", ["difference", "tvl1"])
def test_the_paper_presets_colour_faces_train_in_mixed_precision(image):
    config = tiny_config(method="four-channel", preset="paper", preprocess={"size": 59}, gan={"image": image})
    with precision(mixed=True):
        model = build_model(config, 3)
    assert model.get_layer("cnn3_conv1_1").compute_dtype == "bfloat16"
    with tf.GradientTape() as tape:
        outputs = run_model(model, {"face": tf.random.uniform([2, 59, 59, 3], 0, 255)}, training=True)
        loss = sum(outputs[f"cnn{n}_logits"] ** 2 for n in (1, 2, 3, 4))
    assert all(np.isfinite(gradient).all() for gradient in tape.gradient(loss, model.trainable_variables))


@pytest.mark.parametrize("lighting", [False, True])
def test_a_difference_has_the_channels_that_the_generator_gives(lighting):
    config = tiny_config(method="four-channel", preset="paper", preprocess={"lighting": lighting})
    faces = tf.zeros([2, 48, 48, 3], tf.uint8)
    assert interclass_images(faces, faces, config).shape[1:] == build_cyclegan(config).k.output.shape[1:]

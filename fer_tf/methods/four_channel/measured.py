"""Not in the paper: where there is a reference of the person, the flow channels read a measured inter-class image."""

from collections.abc import Callable
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from fer_tf.methods.four_channel.fusion import CHANNELS
from fer_tf.methods.four_channel.interclass import as_image, interclass_images, measure
from fer_tf.methods.four_channel.settings import FourChannelConfig
from fer_tf.nn.scoring import run_model, views_of
from fer_tf.pipelines.augment import mixed
from fer_tf.pipelines.batches import Batches, training_batches
from fer_tf.training.references import MIXTURE, median_face, offers_for, read_offers
from fer_tf.training.split import TrainingSide
from fer_tf.vision.alignment import face_shape
from fer_tf.vision.windows import Windows, still_windows


def channels_of(network: keras.Model) -> keras.Model:
    """The same channels without the generator: from the "face" and any "interclass" image to each one's logits."""
    inputs = {"face": network.input["face"], "interclass": network.output["generated"]}
    return keras.Model(inputs, {f"{name}_logits": network.output[f"{name}_logits"] for name in CHANNELS})


def measured_scorer(network: keras.Model, config: FourChannelConfig) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
    """The face and its measured change are two witnesses, so their scores are multiplied."""
    channels = channels_of(network)

    def score(faces: tf.Tensor, reference: tf.Tensor) -> tf.Tensor:
        windows = still_windows(faces, config) | {"neutral": tf.repeat(reference[None], tf.shape(faces)[0], 0)}
        logits: list[tf.Tensor] = []
        for view in views_of(windows, config):
            image = interclass_images(view["neutral"], view["crop"], config, compiled=False)
            logits += run_model(channels, view | {"interclass": image}).values()
        return tf.nn.softmax(2 * tf.reduce_mean(logits, 0))

    return score


def mixed_forward(network: keras.Model) -> Callable[[Windows], Windows]:
    """For `channel_batches`. The generator runs here, and not in tf.data, so that it runs on the GPU."""
    channels, generator = channels_of(network), network.get_layer("k")

    def forward(batch: Windows) -> Windows:
        image = tf.cast(generator(batch["unblended"]), tf.float32)
        if "measures" in batch:
            image = tf.where(batch["measures"][:, None, None, None], batch["interclass"], image)
        return run_model(channels, batch | {"interclass": image}, training=True)

    return forward


def channel_batches(side: TrainingSide, config: FourChannelConfig) -> Batches:
    """Some samples come with a measured image. A blend of two faces has none, so mixup is for the static channels."""
    measuring = _measuring(side, config) if config.reads_reference else None

    def draw(batch: Windows, seed: tf.Tensor) -> Windows:
        draws = tf.random.stateless_uniform([4, batch["face"].shape[0]], seed)
        return batch | {"share": config.augment.mixup * draws[0]} | (measuring(batch, draws[1:]) if measuring else {})

    def finish(batch: Windows) -> Windows:
        blend = mixed({name: batch[name] for name in ("face", "target")}, batch["share"])
        done = {"face": blend["face"], "unblended": batch["face"], "target": batch["target"]}
        done |= {f"{name}_target": blend["target"] for name in CHANNELS[:2]}
        return done | ({"measures": batch["measures"], "interclass": as_image(batch, config)} if measuring else {})

    unblended = replace(config, augment=replace(config.augment, mixup=0.0))
    return training_batches(side.train, side.classes, unblended, lambda index, _: {"item": index}, draw).map(finish)


def _measuring(side: TrainingSide, config: FourChannelConfig) -> Callable[[Windows, tf.Tensor], Windows] | None:
    """From a batch and uniform draws [3, N]: whether each sample has a reference now, of which kind, and which."""
    by_kind = [offers_for(side.train, side.neutrals, kind) for kind in MIXTURE]
    offers = list(dict.fromkeys(offer for kind in by_kind for own in kind for offer in own))
    if not offers:
        return None
    medians = map(median_face, read_offers(offers, config))
    faces = tf.constant(np.fromiter(medians, (np.uint8, face_shape(config.preprocess)), len(offers)))
    place = {offer: index for index, offer in enumerate(offers)}
    kinds = ([[place[offer] for offer in own] for own in each if own] for each in zip(*by_kind, strict=True))
    choices = tf.ragged.constant([own or [[-1]] for own in kinds], tf.int32, row_splits_dtype=tf.int32)

    def one_of(rows: tf.RaggedTensor, draws: tf.Tensor) -> tf.Tensor:
        return tf.gather(rows, tf.cast(draws * tf.cast(rows.row_lengths(), tf.float32), tf.int32), batch_dims=1)

    def measuring(batch: Windows, draws: tf.Tensor) -> Windows:
        chosen = one_of(one_of(tf.gather(choices, batch["item"]), draws[1]), draws[2])
        references = tf.ensure_shape(tf.gather(faces, tf.maximum(chosen, 0)), batch["crop"].shape)
        measures = (chosen >= 0) & (draws[0] < config.flow.measured_share)
        return measure(references, batch["crop"], config) | {"measures": measures}

    return measuring

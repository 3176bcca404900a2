"""The whole network of figure 2, and its training: the generator, then the channels, then the fusion weights."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from fer_tf.config import Config
from fer_tf.datasets import Dataset, subjects_of
from fer_tf.errors import UserError
from fer_tf.methods.four_channel import report
from fer_tf.methods.four_channel.channels import classifier, features
from fer_tf.methods.four_channel.cyclegan import build_cyclegan, build_generator, cyclegan_objective, distance
from fer_tf.methods.four_channel.fusion import CHANNELS, GRID, Fusion, score_grid
from fer_tf.methods.four_channel.measured import channel_batches, measured_scorer, mixed_forward
from fer_tf.methods.four_channel.pairs import pair_up
from fer_tf.methods.four_channel.settings import PRESETS, FourChannelConfig
from fer_tf.methods.protocol import Evidence, Fitted, Method, Section
from fer_tf.nn.layers import folded
from fer_tf.nn.scoring import clip_scorer, infer
from fer_tf.nn.weights import Weights, assign_weights, weights_of
from fer_tf.training.checkpoint import History
from fer_tf.training.classifier import adam, first_network, train_classifier
from fer_tf.training.cost import multiplications
from fer_tf.training.loop import fit
from fer_tf.training.references import share_with_references
from fer_tf.training.split import FoldData, TrainingSide
from fer_tf.training.strategy import get_strategy
from fer_tf.training.transfer import Start

NO_NEUTRALS = """{name} cannot train a generator: that takes neutral and expressive faces of one person.
Train one on BAUM, as the paper does, and name it here:
  python -m fer_tf.train --dataset baum1s --data-dir BAUM --preset {preset} --protocol all --set gan.only=true \
--out runs/generator
  python -m fer_tf.train {data} --method four-channel --generator runs/generator
Without BAUM, begin with RAVDESS instead (non-commercial use only):
  python -m fer_tf.train --dataset ravdess --download --method four-channel --preset {preset} --protocol all \
--set gan.only=true --out runs/generator"""


class FourChannel(Method[FourChannelConfig]):
    settings, presets, measured_scorer = FourChannelConfig, PRESETS, staticmethod(measured_scorer)

    def network(self, config: FourChannelConfig, classes: int) -> keras.Model:
        """Input: "face" in 0..255. Outputs: "probabilities"; "generated"; each channel's and each pair's scores."""
        face, generator = keras.Input(config.preprocess.input_shape, name="face"), build_generator(config)
        generator.trainable = False
        outputs = {"generated": generator(face)}
        outputs["generated"].name = "interclass"  # As an input of `channels_of`.
        grey, made = (x if x.shape[-1] == 1 else ops.image.rgb_to_grayscale(x) for x in (face, outputs["generated"]))
        if config.gan.image != "difference":  # Grey would mix x and y beyond recovery.
            made = outputs["generated"]
        for index, (name, image) in enumerate(zip(CHANNELS, (grey, grey, made, made), strict=True)):
            x = features(image, name, config, sees_face=index < 2)
            outputs[f"{name}_logits"] = classifier(x, classes, name, config.channel.alpha if index % 2 else None)
            outputs[f"{name}_probabilities"] = ops.softmax(outputs[f"{name}_logits"])
        stacked = ops.stack([outputs[f"{name}_probabilities"] for name in CHANNELS], -1)
        outputs |= {
            "flow_probabilities": ops.mean(stacked[..., 2:], -1),
            "static_probabilities": ops.mean(stacked[..., :2], -1),
            "paper_weights_probabilities": Fusion(name="paper_fusion")(stacked),
            "probabilities": Fusion(name="fusion")(stacked),
        }
        return keras.Model({"face": face}, outputs, name="four_channel")

    def train(
        self, side: TrainingSide, config: FourChannelConfig, folder: Path, start: Start | None, reused: Weights
    ) -> Fitted:
        generator, histories = reused, {}
        if not config.generator:
            generator, histories["generator"] = train_generator(side, config, folder / "generator")
        if config.gan.only:
            return Fitted(generator, histories)

        if start:  # Its channels alone: a generator is reused with --generator, and fusion is searched.
            channels = {name: w for name, w in start.weights.items() if not name.startswith(("k_", "fusion/"))}
            start = start._replace(weights=channels)
        network = first_network(self.network, side.classes, config, start)
        assign_weights(network.get_layer("k"), generator)
        if start and config.flow_has_backbone and start.config.method != config.method:
            _read_last_channel(network)
        batches, forward = channel_batches(side, config), mixed_forward(network)
        # The channels share no weight, so under Adam their summed loss trains each as if it were alone.
        histories["channels"] = train_classifier(network, side, config, folder / "channels", 1.0, batches, forward)

        fusion, searched = network.get_layer("fusion"), {}
        if side.validation:
            clips = clip_scorer(network, config, side.classes)(side.validation).clips
            scores = np.stack([clips[f"{name}_probabilities"] for name in CHANNELS])
            subjects = len(subjects_of(item.sample for item in side.validation) or side.validation)
            searched["fusion_scores"] = score_grid(scores, side.validation_truth, subjects)
            fusion.shares.assign(GRID[searched["fusion_scores"].argmax()])
        shares = [round(share, 1) for share in fusion.shares.numpy().tolist()]
        return Fitted(weights_of(network), histories, Evidence({"fusion": shares}, searched))

    def adapt(
        self, config: FourChannelConfig, dataset: Dataset, has_clips: bool, reused: Config | None
    ) -> FourChannelConfig:
        if share_with_references(dataset) < 0.5:  # Too few to learn measured images from.
            config = replace(config, flow=replace(config.flow, measured_share=0.0))
        if isinstance(reused, FourChannelConfig):  # Its generator needs the faces that it was trained on.
            preprocess = replace(reused.preprocess, fps=config.preprocess.fps)
            return replace(config, gan=replace(reused.gan, only=False), preprocess=preprocess)
        if reused:
            raise UserError(f"{config.generator} is a {reused.method} model, which has no generator.")
        neutral = (sample for sample in (*dataset.samples, *dataset.references) if sample.label == "neutral")
        if not (dataset.starts_neutral or (dataset.one_setting and subjects_of(neutral))):
            options = {"--dataset": config.dataset, "--data-dir": config.data_dir, "--preset": config.preset}
            data = shlex.join(word for pair in options.items() if pair[1] for word in pair)
            raise UserError(NO_NEUTRALS.format(name=dataset.name, preset=config.preset, data=data))
        return config

    def cost(self, config: FourChannelConfig) -> int:
        gan = (
            0 if config.generator else 2 * sum(map(multiplications, build_cyclegan(config)))
        )  # Each runs twice a step.
        return config.gan.epochs * gan + (0 if config.gan.only else super().cost(config))

    def examine(self, weights: Weights, split: FoldData, config: FourChannelConfig) -> Evidence:
        if not split.training.train:  # As in `evaluate`: there is no mean image to beat.
            return Evidence()
        whole = partial(self.network, classes=len(split.training.classes))
        return report.judge_generator(
            folded(partial(build_generator if config.gan.only else whole, config), weights), split, config
        )

    def report(self, folds: Mapping[str, Evidence], config: FourChannelConfig) -> Section:
        return report.section(folds, config, super().report(folds, config).pictures)


def _read_last_channel(network: keras.Model) -> None:
    """Weights that have learned faces start on the part of the image that looks like one, and not on x and y."""
    for weight in network.trainable_weights:
        if re.search(r"cnn[34]_[^/]*/kernel", weight.path) and weight.shape[2:3] == (3,):
            weight.assign(weight.numpy().sum(2, keepdims=True) * [[0], [0], [1]])


def train_generator(side: TrainingSide, config: FourChannelConfig, folder: Path) -> tuple[Weights, History]:
    settings = config.gan
    schedule = replace(config.train, batch_size=settings.batch_size, learning_rate=settings.learning_rate)
    schedule = replace(schedule, warmup=0.0, weight_decay=0.0)
    pairs = pair_up(side.train, side.neutrals, replace(config, train=schedule))
    if not pairs.items:
        raise UserError("No training subject has a usable neutral face, so there is nothing to train the generator on.")
    batches = pairs.for_training(side.classes)
    templates = pairs.templates(side.classes)[0] if settings.targets == "template" else None
    keras.utils.set_random_seed(config.seed)
    with get_strategy().scope():
        gan = build_cyclegan(config)
        optimizers = [adam(schedule, settings.epochs * batches.steps_per_epoch, beta_1=0.5) for _ in range(2)]
        objective = cyclegan_objective(gan, optimizers, settings, templates)

    held_out = pair_up(side.validation, side.neutrals, config)
    error = tf.function(lambda batch: distance(infer(gan.k, batch["face"]), batch["interclass"]), reduce_retracing=True)

    def validate() -> dict[str, float]:
        return {"val_paired_error": float(np.concatenate([error(batch) for batch in held_out.for_scoring()]).mean())}

    history = fit(objective, batches, settings.epochs, folder, validate if held_out.items else dict)
    return weights_of(gan.k), history

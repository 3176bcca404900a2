"""Section 3.1: the CycleGAN between faces X and inter-class images Y. Images go in and out in 0..255."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from fer_tf.methods.four_channel.settings import FourChannelConfig, Gan
from fer_tf.nn.layers import Convolution, serializable
from fer_tf.training.loop import Learner, Objective
from fer_tf.vision.windows import Windows

LAMBDA = 10.0


class CycleGan(NamedTuple):
    k: keras.Model  # Face to inter-class image. It alone is needed after training.
    r: keras.Model  # And back.
    d_x: keras.Model  # Tells real faces from R's.
    d_y: keras.Model  # Tells real inter-class images from K's.


def cyclegan_losses(gan: CycleGan, x: tf.Tensor, y: tf.Tensor, settings: Gan) -> dict[str, tf.Tensor]:
    """Each loss a sample. Only the paired term, which is not in the paper, uses which x goes with which y."""

    def cost(logits: tf.Tensor, real: bool) -> tf.Tensor:
        if settings.loss == "least-squares":
            return tf.reduce_mean((logits - float(real)) ** 2, (1, 2, 3))
        return tf.reduce_mean(tf.nn.softplus(-logits if real else logits), (1, 2, 3))  # -log D, or -log(1 - D).

    k, r = (partial(generator, training=True) for generator in (gan.k, gan.r))
    fake_y, fake_x = k(x), r(y)
    on_fake_y, on_fake_x = gan.d_y(fake_y), gan.d_x(fake_x)
    judge_y = cost(gan.d_y(y), True) + cost(on_fake_y, False)  # Minus equation 1.
    judge_x = cost(gan.d_x(x), True) + cost(on_fake_x, False)  # Minus equation 2.
    fooling = cost(on_fake_y, True) + cost(on_fake_x, True)  # Their non-saturating form.
    cycle = distance(r(fake_y), x) + distance(k(fake_x), y)  # Equation 3.
    paired = distance(fake_y, y)
    return {
        "generator_loss": fooling + LAMBDA * cycle + settings.paired_weight * paired,  # Equation 4.
        "discriminator_loss": judge_x + judge_y,
        "cycle_error": cycle,
        "paired_error": paired,
    }


def distance(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """The mean absolute difference of each pair of images, on the scale of -1..1 that lambda is meant for."""
    return tf.reduce_mean(tf.abs(first - second), (1, 2, 3)) / 127.5


def cyclegan_objective(
    gan: CycleGan, optimizers: Sequence[keras.Optimizer], settings: Gan, templates: np.ndarray | None = None
) -> Objective:
    def measure(batch: Windows) -> dict[str, tf.Tensor]:
        y = batch["interclass"] if templates is None else tf.gather(templates, tf.argmax(batch["target"], 1))
        return cyclegan_losses(gan, batch["face"], y, settings)

    def learner(first: keras.Model, second: keras.Model, optimizer: keras.Optimizer) -> Learner:
        return Learner(keras.Model([first.input, second.input], [first.output, second.output]), optimizer)

    generators, discriminators = learner(gan.k, gan.r, optimizers[0]), learner(gan.d_x, gan.d_y, optimizers[1])
    return Objective(measure, {"generator_loss": generators, "discriminator_loss": discriminators})


def build_cyclegan(config: FourChannelConfig) -> CycleGan:
    """The paper gives no networks, so these are the original CycleGAN's."""
    k, settings = build_generator(config), config.gan
    x, y = k.input.shape[1:], k.output.shape[1:]
    r = _generator(y, x[-1], settings, "r")
    return CycleGan(k, r, _discriminator(x, settings, "d_x"), _discriminator(y, settings, "d_y"))


def build_generator(config: FourChannelConfig) -> keras.Model:
    face = config.preprocess.input_shape
    return _generator(face, face[-1] if config.gan.image == "difference" else 3, config.gan, "k")


def _generator(shape: tuple, channels_out: int, settings: Gan, name: str) -> keras.Model:
    """Down twice, residual blocks, up twice."""
    image, width = keras.Input(shape), settings.width
    x = layers.ReLU()(_normed(layers.Rescaling(1 / 127.5, -1)(image), width, settings.outer_kernel, 1, f"{name}_in"))
    for step in (1, 2):
        x = layers.ReLU()(_normed(x, width * 2**step, 3, 2, f"{name}_down{step}"))
    for block in range(1, settings.blocks + 1):
        inner = layers.ReLU()(_normed(x, 4 * width, 3, 1, f"{name}_block{block}_1"))
        x = x + _normed(inner, 4 * width, 3, 1, f"{name}_block{block}_2")
    for step in (1, 2):
        x = layers.ReLU()(_normed(x, 4 * width // 2**step, 3, 2, f"{name}_up{step}", layers.Conv2DTranspose))
    if excess := x.shape[1] - shape[0]:  # 299 comes back as 300.
        x = layers.Cropping2D([(excess // 2, excess - excess // 2)] * 2)(x)
    x = _convolution(channels_out, settings.outer_kernel, 1, f"{name}_out", activation="tanh")(x)
    return keras.Model(image, layers.Rescaling(127.5, 127.5)(x), name=name)


def _discriminator(shape: tuple, settings: Gan, name: str) -> keras.Model:
    """A PatchGAN: one logit for each 70x70 patch."""
    image = keras.Input(shape)
    x = _convolution(settings.width, 4, 2, f"{name}_conv1")(layers.Rescaling(1 / 127.5, -1)(image))
    for number, stride in ((2, 2), (3, 2), (4, 1)):
        x = _normed(layers.LeakyReLU(0.2)(x), settings.width * 2 ** (number - 1), 4, stride, f"{name}_conv{number}")
    return keras.Model(image, _convolution(1, 4, 1, f"{name}_out")(layers.LeakyReLU(0.2)(x)), name=name)


def _normed(x: Any, filters: int, kernel: int, stride: int, name: str, kind: type = Convolution) -> Any:
    return InstanceNorm(name=f"{name}_norm")(_convolution(filters, kernel, stride, name, kind, use_bias=False)(x))


def _convolution(filters: int, kernel: int, stride: int, name: str, kind: type = Convolution, **more: Any) -> Any:
    start = keras.initializers.RandomNormal(stddev=0.02)
    return kind(filters, kernel, stride, "same", kernel_initializer=start, name=name, **more)


@serializable
class InstanceNorm(layers.Layer):
    """As GroupNormalization(groups=-1), without its costly reshaping to five dimensions."""

    def build(self, shape: tuple) -> None:
        self.gamma = self.add_weight(name="gamma", shape=shape[-1:], initializer="ones")
        self.beta = self.add_weight(name="beta", shape=shape[-1:], initializer="zeros")

    def call(self, x: Any) -> Any:
        centred = x - tf.reduce_mean(x, (1, 2), keepdims=True)
        variance = tf.reduce_mean(centred * centred, (1, 2), keepdims=True)
        return centred * (tf.math.rsqrt(variance + 1e-5) * self.gamma) + self.beta

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape

"""The layers that all networks share."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import keras
import tensorflow as tf
from keras import layers

from fer_tf.nn import winograd
from fer_tf.nn.weights import Weights, assign_weights

STATISTICS = ("gamma", "beta", "moving_mean", "moving_variance")
_folding = ContextVar[dict | None]("folding", default=None)
serializable = keras.saving.register_keras_serializable("fer_tf")


@serializable
class BatchNorm(layers.BatchNormalization):
    """Over the whole batch, however many devices share it. On one device, TensorFlow's fused kernel."""

    def __init__(self, **settings: Any) -> None:
        # Keras's momentum of 0.99 would lag far behind in the few hundred steps of a small data set.
        super().__init__(**settings | {"momentum": 0.9, "synchronized": True})

    def call(self, x: Any, training: bool = False) -> Any:
        training = training and self.trainable
        if training and tf.distribute.get_strategy().num_replicas_in_sync > 1:
            return super().call(x, training=True)
        running = () if training else (self.moving_mean, self.moving_variance)
        y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            x, self.gamma, self.beta, *running, epsilon=self.epsilon, is_training=training
        )
        if training:
            count = tf.cast(tf.size(x) // x.shape[-1], tf.float32)
            variance *= (count - 1) / count  # The kernel applies Bessel's correction; Keras does not.
            for moving, current in ((self.moving_mean, mean), (self.moving_variance, variance)):
                moving.assign(moving * self.momentum + current * (1 - self.momentum))
        return y


@serializable
class Convolution(layers.Conv2D):
    """A wide one trains about twice as fast on a CPU by Winograd's method. A GPU, or bfloat16, has quicker ways."""

    def call(self, x: Any, training: bool = False) -> Any:
        plain = (self.strides, self.padding, self.compute_dtype) == ((1, 1), "same", "float32")
        if not (training and plain and winograd.pays(x.shape[1], self.kernel.shape)) or tf.config.get_visible_devices(
            "GPU"
        ):
            return super().call(x)
        y = winograd.convolve(x, self.kernel)
        return self.activation(y + self.bias if self.use_bias else y)


@serializable
class Standardise(layers.Layer):
    """Takes out each face's exposure. Its middle sets the scale, so that a bright background cannot."""

    def call(self, faces: Any) -> Any:
        size = faces.shape[1]
        middle = faces[:, size // 6 : -size // 6, size // 4 : -size // 4]
        mean, variance = tf.nn.moments(middle, (1, 2, 3), keepdims=True)
        return tf.clip_by_value(0.7 * (faces - mean) * tf.math.rsqrt(variance + 0.25), -2.5, 2.5)


def centred(image: Any) -> Any:
    """From 0..255 to about -2..2."""
    return layers.Rescaling(1 / 64, -127.5 / 64)(image)


def convolution(
    x: Any,
    filters: int,
    kernel: int,
    name: str,
    strides: int = 1,
    padding: str = "same",
    epsilon: float | None = 1e-3,
    gain: float = 1.0,
) -> Any:
    """A convolution and, unless `epsilon` is None, its batch normalisation; before the activation.

    Its first weights are `gain` times He's.
    """
    weights = _folding.get()
    separate = epsilon is not None and weights is None
    if epsilon and weights and f"{name}_norm/gamma" in weights:
        gamma, beta, mean, variance = (weights[f"{name}_norm/{part}"] for part in STATISTICS)
        scale = gamma / (variance + epsilon) ** 0.5
        weights |= {f"{name}/kernel": weights[f"{name}/kernel"] * scale, f"{name}/bias": beta - mean * scale}
    start = keras.initializers.VarianceScaling(2 * gain**2) if weights is None else "zeros"
    x = Convolution(filters, kernel, strides, padding, use_bias=not separate, kernel_initializer=start, name=name)(x)
    return BatchNorm(epsilon=epsilon, name=f"{name}_norm")(x) if separate else x


def folded(build: Callable[[], keras.Model], weights: Weights) -> keras.Model:
    """The trained network with each normalisation folded into its convolution: quicker to build and to run."""
    token = _folding.set(changed := dict(weights))
    try:
        assign_weights(network := build(), changed)
    finally:
        _folding.reset(token)
    return network

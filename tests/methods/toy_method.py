"""All that a new method takes, but for its line in `methods.METHODS`."""

from dataclasses import dataclass

import keras

from fer_tf.config.settings import Config, between
from fer_tf.methods.protocol import Method
from fer_tf.nn.layers import centred


@dataclass(frozen=True)
class Hidden:
    units: int = between(1, 512, default=64)


@dataclass(frozen=True)
class PerceptronConfig(Config):
    hidden: Hidden = Hidden()


class Perceptron(Method):
    settings = PerceptronConfig

    def network(self, config, classes):
        face = keras.Input(config.preprocess.input_shape, name="face")
        x = keras.layers.Dense(config.hidden.units, "relu", name="hidden")(keras.layers.Flatten()(centred(face)))
        logits = keras.layers.Dense(classes, name="classifier")(x)
        return keras.Model({"face": face}, {"logits": logits, "probabilities": keras.ops.softmax(logits)})

"""All that a new backbone takes, but for its line in `nn.backbones.BACKBONES`."""

import keras
import numpy as np

from fer_tf.nn.backbones.protocol import Backbone, FirstWeights, Stage

KERNEL = np.random.default_rng(0).normal(size=(3, 3, 1, 4)).astype(np.float32)


def stage(number):
    return Stage(4, lambda x, name: keras.layers.Conv2D(4, 3, 4, "same", name=f"{name}_toy{number}")(x))


class Toy(Backbone):
    pretrained = "toy/.*"

    def stages(self, config):
        return [stage(1), stage(2)]

    def first_weights(self, name):
        return FirstWeights({"toy1/kernel": KERNEL}, "noise", "The toy's weights are free.")

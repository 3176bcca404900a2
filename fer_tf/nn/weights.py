"""A model's weights as named arrays."""

from collections.abc import Mapping

import keras
import numpy as np

from fer_tf.errors import DamagedFile

Weights = Mapping[str, np.ndarray]


def weights_of(model: keras.Model) -> dict[str, np.ndarray]:
    return {_name(weight): weight.numpy() for weight in model.weights}


def assign_weights(model: keras.Model, arrays: Weights) -> None:
    for weight in model.weights:
        name = _name(weight)
        if name not in arrays or arrays[name].shape != tuple(weight.shape):
            raise DamagedFile(f"The stored weights do not fit the stored settings: no {name} of shape {weight.shape}.")
        weight.assign(arrays[name])


def _name(weight: keras.Variable) -> str:
    """Layer and weight, such as static_conv1_1/kernel, wherever the layer is nested."""
    return "/".join(weight.path.split("/")[-2:])

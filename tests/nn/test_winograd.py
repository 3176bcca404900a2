import keras
import numpy as np
import pytest
import tensorflow as tf

from fer_tf.nn import winograd
from fer_tf.nn.layers import Convolution


@pytest.mark.parametrize(("side", "taps"), [(4, 3), (7, 3), (14, 3), (9, 5)])
def test_a_wide_layer_trains_on_the_values_and_gradients_of_a_plain_convolution(side, taps, monkeypatch):
    keras.utils.set_random_seed(0)
    layer, x = Convolution(32, taps, padding="same", bias_initializer="ones"), tf.random.normal([3, side, side, 64])
    convolve, calls, found = winograd.convolve, [], []
    monkeypatch.setattr(winograd, "convolve", lambda *given: calls.append(len(found)) or convolve(*given))
    for training in (False, True):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = layer(x, training=training)
        found.append([y, *tape.gradient(y, [x, *layer.trainable_variables], tf.sin(y))])
    assert calls == [1] * (not tf.config.get_visible_devices("GPU"))
    for plain, quick in zip(*found, strict=True):
        np.testing.assert_allclose(quick, plain, atol=1e-3 * np.abs(plain).max())

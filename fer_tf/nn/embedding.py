"""What a network knows of a face before it names a class."""

import keras


def classifiers_of(network: keras.Model) -> list[keras.Layer]:
    """The main one first."""
    return sorted((layer for layer in network.layers if layer.name.endswith("classifier")), key=lambda x: len(x.name))


def with_embedding(network: keras.Model) -> keras.Model:
    """The same network and weights, with the main classifier's input as a further output, "embedding"."""
    return keras.Model(network.input, {**network.output, "embedding": classifiers_of(network)[0].input})

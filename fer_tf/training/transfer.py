"""Start a network from a trained one: the settings that it has to share, and the weights that it copies."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import keras
import numpy as np

from fer_tf.config import Config, merge
from fer_tf.config.values import flat
from fer_tf.errors import UserError
from fer_tf.nn.weights import Weights, assign_weights, weights_of


class Start(NamedTuple):
    config: Config
    classes: Sequence[str]  # None, for a backbone's public weights.
    weights: Weights
    optional: tuple[str, ...] = ()  # Prefixes of the weights that stay random where their shape differs.


def shared_settings(start: Start, config: Config) -> dict[str, Any]:
    """Within a method, the whole network and its input. Across methods, the network that sees the face."""
    source, keys = start.config, {"backbone", start.config.backbone}
    if source.method == config.method:
        keys |= {*source.network_keys, *("preprocess", "sampling.window", "sampling.face_offset") * bool(start.classes)}
    elif source.backbone != "paper":
        keys |= {"preprocess.lighting"}
    elif alike := set(source.network_keys) & set(config.network_keys):
        keys |= {"preprocess.lighting", *alike}
    else:
        raise UserError(
            f"That {source.method} model shares no network with a {config.method} one. "
            f"Use --method {source.method}, or --init-from default."
        )
    return merge({key: value for key, value in flat(asdict(source)).items() if {key, key.partition(".")[0]} & keys})


def copy_weights(model: keras.Model, classes: Sequence[str], config: Config, start: Start) -> None:
    """A class that the source knows keeps its classifier weights; a new one keeps its random ones."""
    weights, offered = weights_of(model), _offered(start, config)
    if not weights.keys() & offered.keys():
        raise UserError("No weights of the model to start from fit these settings. Use --init-from none.")
    for name in weights.keys() & offered.keys():
        ours, theirs = weights[name], offered[name]
        if "classifier/" in name:
            if ours.shape[:-1] == theirs.shape[:-1]:  # Not so for a joint classifier that has lost a stream.
                for known in set(classes) & set(start.classes):
                    ours[..., classes.index(known)] = theirs[..., start.classes.index(known)]
            continue
        if ours.ndim == 4 and {ours.shape[2], theirs.shape[2]} == {1, 3}:  # Grey for colour, or the reverse.
            theirs = np.repeat(theirs.sum(2, keepdims=True), ours.shape[2], 2) / ours.shape[2]
        if ours.shape == theirs.shape:
            weights[name] = theirs
        elif not name.startswith(start.optional):
            raise UserError(
                f"The model to start from has {name} of shape {theirs.shape}, and these settings need {ours.shape}. "
                "Leave the network's settings as they are, or use --init-from none."
            )
    assign_weights(model, weights)


def _offered(start: Start, config: Config) -> Weights:
    if start.config.method == config.method:
        return start.weights
    return {
        ours + name.removeprefix(theirs): value
        for theirs in start.config.face_networks[:1]
        for ours in config.face_networks
        for name, value in start.weights.items()
        if name.startswith(theirs)
    }

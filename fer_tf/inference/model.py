"""A trained model with its record: it scores aligned faces."""

import hashlib
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import keras
import tensorflow as tf

from fer_tf.inference.storage import Stored
from fer_tf.methods.resolving import method_named
from fer_tf.nn.embedding import with_embedding
from fer_tf.nn.layers import folded
from fer_tf.nn.scoring import classify, pool_outputs, run_model, tempered
from fer_tf.nn.weights import assign_weights
from fer_tf.vision.follower import sightings_spec
from fer_tf.vision.windows import still_windows, track_windows


class TrainedModel:
    def __init__(self, stored: Stored) -> None:
        self.record, self.weights = stored
        config = self.record.config
        self._build = partial(method_named(config.method).network, config, len(self.record.classes))
        self.network = folded(self._build, self.weights)

    @cached_property
    def fingerprint(self) -> str:
        """Tells this model from any other."""
        weights = (each.tobytes() for each in self.weights.values())
        return hashlib.sha256(b"".join([self.record.to_json().encode(), *weights])).hexdigest()

    def trainable_network(self) -> keras.Model:
        """As it was trained, with its normalisation layers."""
        assign_weights(network := self._build(), self.weights)
        return network

    @staticmethod
    def load(model: str | Path) -> TrainedModel:
        return TrainedModel(Stored.load(model))

    def score_stills(self, faces: tf.Tensor) -> tf.Tensor:
        """Aligned uint8 faces [N, S, S, C], each as a photo, to probabilities [N, classes]."""
        config = self.record.config
        each = classify(self.network, still_windows(faces, config), config)["probabilities"]
        return tempered(each, self.record.temperature)

    @cached_property
    def score_faces(self) -> Callable[[tf.Tensor], tf.Tensor]:
        """The same, traced once."""
        return self._traced(self.score_stills)

    @cached_property
    def score_measured(self) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
        """For a network that reads a reference: such faces of one person, and one [S, S, C] as their reference."""
        config, faces = self.record.config, sightings_spec(self.record.config.preprocess).faces
        score, temperature = (
            method_named(config.method).measured_scorer(self.network, config),
            self.record.measured_temperature,
        )
        signature = [faces, tf.TensorSpec(faces.shape[1:], faces.dtype)]
        return tf.function(lambda *given: tempered(score(*given), temperature), signature, autograph=False)

    @cached_property
    def embed_faces(self) -> Callable[[tf.Tensor], tf.Tensor]:
        """The same faces to what the main classifier reads, as [N, width]."""
        model = with_embedding(self.network)
        return self._traced(lambda faces: run_model(model, still_windows(faces, self.record.config))["embedding"])

    def _traced(self, function: Callable[[tf.Tensor], tf.Tensor]) -> Callable[[tf.Tensor], tf.Tensor]:
        return tf.function(function, [sightings_spec(self.record.config.preprocess).faces], autograph=False)

    @cached_property
    def score_track(self) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
        """One person's aligned faces and their times to probabilities [classes], as in evaluation."""
        return self.track_scorer(compiled=True)

    def track_scorer(self, compiled: bool) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
        config = self.record.config

        def score(faces: tf.Tensor, times: tf.Tensor) -> tf.Tensor:
            outputs = classify(self.network, track_windows(faces, times, config, compiled), config)
            owners = tf.zeros(tf.shape(outputs["probabilities"])[:1], tf.int32)
            pooled = pool_outputs(outputs, owners, 1, config, self.record.classes)
            return tempered(pooled["probabilities"][0], self.record.temperature)

        spec = sightings_spec(config.preprocess)
        return tf.function(score, input_signature=[spec.faces, spec.times], autograph=False)

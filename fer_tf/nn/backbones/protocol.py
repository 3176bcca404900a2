"""What a backbone declares."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from fer_tf.config import Config
from fer_tf.nn.layers import centred
from fer_tf.nn.weights import Weights


class Stage(NamedTuple):
    shrink: int  # The side of its output is that of its input over this power of two, rounded up.
    apply: Callable[[Any, str], Any]  # From feature maps and a prefix for its layers' names to the next maps.


class FirstWeights(NamedTuple):
    weights: Weights  # By layer name, without the prefix.
    dataset: str
    terms: str


class Backbone(Protocol):
    pretrained: str = ""  # A pattern for the names that `--init-from` takes to `first_weights`.

    def stages(self, config: Config) -> Sequence[Stage]: ...

    def scaled(self, face: Any, config: Config) -> Any:
        """From 0..255 to what the first stage takes."""
        return centred(face)

    def side(self, config: Config) -> int:
        """What a face is resized to, where no other stream has to stay in step with it."""
        return config.preprocess.size

    def first_weights(self, name: str) -> FirstWeights:
        raise LookupError(name)

"""Keep the graph small: a part that is called from several places is traced, optimised and held once."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import tensorflow as tf

IMAGE, SCALAR = tf.TensorSpec([None, None, 3], tf.uint8), tf.TensorSpec([])

# Of TensorFlow's optimisers, only the one that fuses convolutions earns the time that it takes.
_CONFIG = tf.compat.v1.ConfigProto()
_PASSES = _CONFIG.graph_options.rewrite_options
_PASSES.optimizers.append("remap")
_PASSES.meta_optimizer_iterations, _PASSES.disable_tfg_optimizer = _PASSES.ONE, True


def subgraph(*signature: Any) -> Callable[[Callable], Callable]:
    """Like `tf.function`, but it stays one operation in its callers, and is built only when it first runs.

    TensorFlow builds it once for each subgraph that calls it, so keep the nesting shallow.
    """

    def decorate(body: Callable) -> Callable:
        function = tf.function(body, signature, autograph=False, experimental_attributes={"_noinline": True})

        @wraps(body)
        def either(*arguments: Any) -> Any:
            return function(*arguments) if tf.executing_eagerly() else call(function.get_concrete_function(), arguments)

        return either

    return decorate


def call(function: tf.types.experimental.ConcreteFunction, arguments: Any) -> Any:
    """Add a call to the current graph, for a function that captures no variables."""
    given = zip(tf.nest.flatten(arguments), function.inputs, strict=True)
    results = tf.raw_ops.PartitionedCall(
        args=[tf.convert_to_tensor(value, wanted.dtype) for value, wanted in given],
        Tout=[output.dtype for output in function.outputs],
        f=function,
        config_proto=_CONFIG.SerializeToString(),
    )
    for result, output in zip(results, function.outputs, strict=True):
        result.set_shape(output.shape)
    return tf.nest.pack_sequence_as(function.structured_outputs, results)

"""Give a kernel one shape only. XLA and oneDNN compile anew for each, which can take longer than the work."""

from typing import Any

import tensorflow as tf


def in_fixed_batches(function: tf.types.experimental.PolymorphicFunction, items: tf.Tensor, size: int) -> Any:
    """What `function(items)` would give, where it treats each item by itself. It sees `size` items at a time."""
    count, shape = tf.shape(items)[0], items.shape[1:]
    traced = function.get_concrete_function(tf.TensorSpec([size, *shape], items.dtype))
    batches = tf.reshape(tf.pad(items, [[0, -count % size]] + [[0, 0]] * shape.rank), [-1, size, *shape])
    spec = tf.nest.map_structure(tf.TensorSpec.from_tensor, traced.structured_outputs)
    results = tf.map_fn(traced, batches, fn_output_signature=spec)
    return tf.nest.map_structure(lambda part: tf.reshape(part, [-1, *part.shape[2:]])[:count], results)

"""Give a kernel one shape only. XLA and oneDNN compile anew for each, which can take longer than the work."""

from typing import Any

import tensorflow as tf


def in_fixed_batches(function: Any, items: tf.Tensor, size: int, dtypes: Any = None) -> Any:
    """What `function(items)` would give, where it treats each item by itself. It sees `size` items at a time.

    Give the `dtypes` of its results unless it is a `tf.function`.
    """
    count, shape = tf.shape(items)[0], items.shape[1:]
    if dtypes is None:
        function = function.get_concrete_function(tf.TensorSpec([size, *shape], items.dtype))
        dtypes = tf.nest.map_structure(tf.TensorSpec.from_tensor, function.structured_outputs)
    batches = tf.reshape(tf.pad(items, [[0, -count % size]] + [[0, 0]] * shape.rank), [-1, size, *shape])
    results = tf.map_fn(function, batches, fn_output_signature=dtypes)
    return tf.nest.map_structure(lambda part: tf.reshape(part, [-1, *part.shape[2:]])[:count], results)

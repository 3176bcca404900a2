"""Run a graph of many small operations, each on one thread.

Left alone, oneDNN splits even the smallest over every core, which costs more than it saves, and its parts
then queue behind a classifier's. Only a session can have threads apart from the rest of the program.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf


@cache
def unsplit(function: tf.types.experimental.ConcreteFunction) -> Callable[..., Any]:
    """The same function on the CPU, with NumPy arrays in and out. It casts them to the types it needs.

    Operations that do not wait for each other, such as those on two tiles, still run side by side.
    """
    specs, _ = function.structured_input_signature
    with tf.Graph().as_default() as graph:
        inputs = tf.nest.map_structure(lambda spec: tf.compat.v1.placeholder(spec.dtype, spec.shape), specs)
        outputs = function(*inputs)
    config = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=1,
        inter_op_parallelism_threads=tf.config.threading.get_inter_op_parallelism_threads(),
        device_count={"GPU": 0},
    )
    passes = config.graph_options.rewrite_options
    passes.layout_optimizer, passes.memory_optimization = passes.OFF, passes.NO_MEM_OPT  # They only delay the start.
    run = tf.compat.v1.Session(graph=graph, config=config).make_callable(outputs, tf.nest.flatten(inputs))
    return lambda *arguments: run(*map(np.asarray, tf.nest.flatten(arguments)))

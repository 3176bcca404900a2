"""Run a graph of many small operations, each on one thread.

Left alone, oneDNN splits even the smallest over every core, which costs more than it saves, and its parts
then queue behind a classifier's. Only a session can have threads apart from the rest of the program.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from fer_tf.vision.subgraph import call


@cache
def in_own_session(function: tf.types.experimental.ConcreteFunction) -> Callable[..., Any]:
    """The same function on the CPU, with NumPy arrays in and out. It casts them to the types it needs.

    Operations that do not wait for each other, such as those on two tiles, still run side by side.
    """
    specs, _ = function.structured_input_signature
    with tf.Graph().as_default() as graph:
        inputs = tf.nest.map_structure(lambda spec: tf.compat.v1.placeholder(spec.dtype, spec.shape), specs)
        outputs = call(function, inputs)
    config = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=1,
        inter_op_parallelism_threads=tf.config.threading.get_inter_op_parallelism_threads(),
        device_count={"GPU": 0},
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True  # Each subgraph is optimised when first run.
    feeds = tf.nest.flatten(inputs)
    names = CallableOptions(feed=[part.name for part in feeds], fetch=[part.name for part in tf.nest.flatten(outputs)])
    # The public `make_callable` looks up every input and output anew each time, which takes longer than a still frame.
    run = tf.compat.v1.Session(graph=graph, config=config)._make_callable_from_options(names)
    kinds = [part.dtype.as_numpy_dtype for part in feeds]
    return lambda *arguments: tf.nest.pack_sequence_as(
        outputs, run(*map(np.asarray, tf.nest.flatten(arguments), kinds))
    )

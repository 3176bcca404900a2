"""Run a graph of many small operations, each on one thread, and trace it only once on a machine.

Left alone, oneDNN splits even the smallest over every core, which costs more than it saves, and its parts
then queue behind a classifier's. Only a session can have threads apart from the rest of the program.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.errors import DamagedFile
from fer_tf.files import cache_root
from fer_tf.vision.subgraph import call

_ENDS = ("Placeholder", "Identity")
Trace = Callable[[], tf.types.experimental.ConcreteFunction]


def in_own_session(trace: Trace, results: Any, key: object) -> Callable[..., Any]:
    """What `trace` gives, on the CPU, with NumPy arrays in and out. It casts them to the types it needs.

    `results` has the structure of its results, and `key` tells it from every other function of this package.
    Operations that do not wait for each other, such as those on two tiles, still run side by side.
    """
    with tf.Graph().as_default() as graph:
        tf.graph_util.import_graph_def(_graph_of(trace, key), name="")
    feeds, fetches = ([op.outputs[0] for op in graph.get_operations() if op.type == kind] for kind in _ENDS)
    config = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=1,
        inter_op_parallelism_threads=tf.config.threading.get_inter_op_parallelism_threads(),
        device_count={"GPU": 0},
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True  # Each subgraph is optimised when first run.
    feeds, fetches = (sorted(parts, key=lambda part: part.name) for parts in (feeds, fetches))
    names = CallableOptions(feed=[part.name for part in feeds], fetch=[part.name for part in fetches])
    # The public `make_callable` looks up every input and output anew each time, which takes longer than a still frame.
    run = tf.compat.v1.Session(graph=graph, config=config)._make_callable_from_options(names)
    kinds = [part.dtype.as_numpy_dtype for part in feeds]
    return lambda *given: tf.nest.pack_sequence_as(
        results, run(*map(np.asarray, tf.nest.flatten(given), kinds, strict=True))
    )


def _graph_of(trace: Trace, key: object) -> tf.compat.v1.GraphDef:
    """Tracing takes longer than all else before a first answer, so the cache keeps its result."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    name = hashlib.sha256(repr((key, tf.__version__, version("mtcnn"), sources)).encode()).hexdigest()[:16]
    path = cache_root() / "graphs" / f"{name}.npz"
    with suppress(DamagedFile):
        return tf.compat.v1.GraphDef.FromString(read_arrays(path)["graph"].tobytes())
    function = trace()
    with tf.Graph().as_default() as graph:
        specs = enumerate(tf.nest.flatten(function.structured_input_signature))
        inputs = [tf.compat.v1.placeholder(spec.dtype, spec.shape, f"in{number:03}") for number, spec in specs]
        for number, output in enumerate(tf.nest.flatten(call(function, inputs))):
            tf.identity(output, f"out{number:03}")
    with suppress(OSError):  # Prediction needs no place to write.
        write_arrays(path, {"graph": np.frombuffer(graph.as_graph_def().SerializeToString(), np.uint8)})
    return graph.as_graph_def()

"""A GPU would round matrix products and convolutions to TF32. None is here, so this reads the graphs."""

import pytest
import tensorflow as tf
from tiny import tiny_config

from fer_tf.methods.four_channel.interclass import interclass_images
from fer_tf.vision.clip import describe
from fer_tf.vision.follower import follower

CONFIG = tiny_config(method="four-channel", preprocess={"colour": True, "flow": True})
FACES = tf.TensorSpec([2, 48, 48, 3], tf.uint8)
GRAPHS = {
    "tracking": lambda: follower(CONFIG.preprocess, False).step,
    "cropped faces": lambda: follower(tiny_config().preprocess, True).step,
    "lighting and flow": lambda: tf.function(
        lambda faces: describe(faces, tf.range(2.0), tf.range(2), CONFIG.preprocess, False)
    ).get_concrete_function(FACES),
    "inter-class flow": lambda: tf.function(lambda x: interclass_images(x, x, CONFIG)).get_concrete_function(FACES),
}


def products(nodes, library, device=""):
    """The device of each. An operation without one has that of the call or loop around it."""
    for node in nodes:
        if any(kind in node.op for kind in ("MatMul", "Conv", "Einsum")):
            yield node.device or device
        for value in node.attr.values():
            for function in filter(None, (each.name for each in (value.func, *value.list.func))):
                yield from products(library[function], library, node.device or device)


@pytest.mark.parametrize("name", GRAPHS)
def test_every_product_stays_on_the_cpu(name):
    graph = GRAPHS[name]().graph.as_graph_def()
    library = {function.signature.name: function.node_def for function in graph.library.function}
    assert set(products(graph.node, library)) == {"/device:CPU:0"}

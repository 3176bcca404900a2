"""One photo through an export, loaded into a session as TF Serving loads it, beside our own `predict`."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.measure import as_long, in_turns, photos, require, stopwatch
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.recognizer import Recognizer
from fer_tf.serving.export import export_model


def served(model: TrainedModel) -> Callable[..., dict[str, np.ndarray]]:
    """A function of a signature's name and its inputs."""
    session = tf.compat.v1.Session(graph=tf.Graph())
    with tempfile.TemporaryDirectory() as root:
        export = export_model(model, "model", Path(root))
        with session.graph.as_default():
            graph = tf.compat.v1.saved_model.load(session, ["serve"], str(export))

    def call(name: str, **inputs: object) -> dict[str, np.ndarray]:
        signature = graph.signature_def[name]
        feeds = {signature.inputs[key].name: value for key, value in inputs.items()}
        return session.run({key: output.name for key, output in signature.outputs.items()}, feeds)

    return call


def rows(data: Path) -> Iterator[list[str]]:
    model, files = TrainedModel.load("default"), [path.read_bytes() for path in photos(data)]
    call, recognizer = served(model), Recognizer(model)

    def exported() -> list:
        answers = (call("serving_default", images=[file]) for file in files)
        return [scores for answer in answers for scores in answer["probabilities"][0, : answer["count"][0]]]

    def direct() -> list:
        return [list(face.probabilities.values()) for file in files for face in recognizer.predict(file)]

    gap = np.abs(np.subtract(exported(), direct())).max()
    quality = f"scores within {gap:.0e}"
    require(gap < 1e-3, quality)
    ours_s, theirs_s = (
        each / len(files) for each in in_turns(partial(stopwatch, exported), partial(stopwatch, direct))
    )
    yield as_long("`serving_default`, a photo", "our `predict`", ours_s, theirs_s, quality)

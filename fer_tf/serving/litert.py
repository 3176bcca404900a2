"""Write the network on aligned faces for LiteRT, which runs on phones and boards."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import keras
import tensorflow as tf

from fer_tf.files import atomic, write_text
from fer_tf.formats import Format
from fer_tf.inference.model import TrainedModel
from fer_tf.serving.export import check_name
from fer_tf.vision.alignment import LUMA, TEMPLATE, face_shape

LITERT_FORMAT = Format()


def export_litert(model: TrainedModel, name: str, root: Path = Path("saved_models")) -> Path:
    """From one uint8 face to its probabilities, as the SavedModel's `cropped`. A JSON file beside it has the rest."""
    check_name(name)
    path = root / f"{name}.tflite"
    record, settings = model.record, model.record.config.preprocess
    face = tf.TensorSpec([1, *face_shape(settings)], tf.uint8, "face")
    archive = keras.export.ExportArchive()
    archive.track(model.network)
    score = tf.function(lambda face: {"probabilities": model.score_stills(face)}, [face], autograph=False)
    archive.add_endpoint("serving_default", score, [face])
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        archive.write_out(folder, verbose=False)
        content = tf.lite.TFLiteConverter.from_saved_model(folder).convert()
    with atomic(path) as draft:
        draft.write_bytes(content)
    facts = {
        "classes": record.classes,
        "face_shape": face_shape(settings),
        "grey_from_rgb": LUMA,
        "landmarks": (TEMPLATE + 0.5).round(4).tolist(),  # Eyes, nose and mouth corners, as x, y shares of the side.
        "terms": [source.terms for source in record.sources],
    }
    write_text(path.with_suffix(".tflite.json"), json.dumps(LITERT_FORMAT.stamped(facts), indent=1))
    return path

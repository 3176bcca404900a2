"""Write a model as `NAME/VERSION`, for a stock TF Serving to load with no flags."""

import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path

import keras
import tensorflow as tf
from filelock import FileLock
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

from fer_tf import __version__
from fer_tf.datasets.demo import synthetic_clip
from fer_tf.errors import UserError
from fer_tf.files import atomic, numbered, sweep
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.record import Record
from fer_tf.serving.signatures import Signatures

UNSERVABLE = re.compile(r"PyFunc|Xla|CudnnRNN|Addons>")


def export_model(model: TrainedModel, name: str, root: Path = Path("saved_models")) -> Path:
    """Add the next version, unless the newest one is this very model. No version is ever overwritten."""
    check_name(name)
    base, fingerprint = root / name, f"{__version__} {model.fingerprint}"
    base.mkdir(parents=True, exist_ok=True)
    with FileLock(base / ".lock"):
        sweep(base)
        newest = _newest(base)
        stamp = newest / "assets.extra" / "fingerprint"
        if stamp.exists() and stamp.read_text() == fingerprint:
            return newest
        target = base / str(int(newest.name) + 1)
        # The server would load a half-written folder if its name were a number.
        with atomic(target) as draft:
            signatures = _write_graph(model, draft)
            _check_servable(draft)
            extra = draft / "assets.extra"
            extra.mkdir()
            _write_warmup(extra / "tf_serving_warmup_requests", model.record, signatures)
            (extra / "record.json").write_text(model.record.to_json())
            (extra / "fingerprint").write_text(fingerprint)
    return target


def check_name(name: str) -> None:
    if not name or name != _servable_name(name):
        raise UserError(f"A model's name may hold letters, digits, '_', '-' and '.'; got {name!r}.")


def default_name(model: TrainedModel, run: str | Path, root: Path) -> str:
    """The run's name, numbered if need be: a running server must not swap to a model with other classes."""
    folder = Path(run).resolve()
    name = _servable_name(folder.parent.name if folder.name == "model" else folder.name)

    def is_free(base: Path) -> bool:
        record = _newest(base) / "assets.extra" / "record.json"
        return not record.exists() or Record.from_json(record.read_bytes(), record).classes == model.record.classes

    return next(filter(is_free, numbered(root / name))).name


def _newest(base: Path) -> Path:
    versions = (path for path in base.glob("*") if path.name.isdecimal())
    return max(versions, key=lambda path: int(path.name), default=base / "0")


def _servable_name(text: str) -> str:
    """Safe in a path, a URL and a server's configuration. A digest tells apart names that lose characters."""
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip(".-") or "model"
    return safe if safe == text else f"{safe}-{hashlib.sha256(os.fsencode(text)).hexdigest()[:8]}"


def _write_graph(model: TrainedModel, folder: Path) -> list[str]:
    """Gives the names of its signatures."""
    archive = keras.export.ExportArchive()
    archive.track(model.network)
    for name, (function, inputs) in (signatures := Signatures(model).by_name()).items():
        archive.add_endpoint(name, tf.function(function, input_signature=inputs, autograph=False), inputs)
    archive.write_out(str(folder), verbose=False)
    return list(signatures)


def _check_servable(folder: Path) -> None:
    graph = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    for node in [*graph.node, *(node for function in graph.library.function for node in function.node_def)]:
        if UNSERVABLE.search(node.op) or ("_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b):
            raise RuntimeError(f"{node.name} ({node.op}) needs Python or XLA, which a stock TF Serving lacks.")


def _write_warmup(path: Path, record: Record, signatures: Collection[str]) -> None:
    """The server replays these on loading, so the first real request is fast. They show a synthetic face."""
    frames = [tf.io.encode_jpeg(frame).numpy() for frame in synthetic_clip(0, "happiness", frames=3)]
    photo, fps = {"images": tf.constant(frames[:1])}, record.config.preprocess.fps
    pair = photo | {"references": photo["images"]}
    clip = {"frames": tf.constant([frames]), "times": tf.constant([[0, 1 / fps, 2 / fps]], tf.float64)}
    requests = {"serving_default": photo, "cropped": photo, "clip": clip, "cropped_clip": clip}
    requests |= {"referenced": pair, "measured": pair}
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature in sorted(requests.keys() & signatures):
            log = prediction_log_pb2.PredictionLog()
            log.predict_log.request.model_spec.signature_name = signature
            for name, value in requests[signature].items():
                log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
            writer.write(log.SerializeToString())

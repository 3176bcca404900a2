"""A stand-in for TF Serving: its way of loading, its warm-up, its batching, and the row form of its REST API.

It imports neither fer_tf nor Keras, so it runs under any TensorFlow:   python stand_in.py NAME=EXPORT...
It batches by saved_models/batching.config. A request's X-Batch-Timeout header stretches the wait for others, in
seconds, and a reply's X-Batch-Size says how many rows ran together.
"""

import base64
import json
import re
import sys
import threading
import time
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

sys.modules["keras"] = sys.modules["fer_tf"] = None

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow_serving.apis import prediction_log_pb2  # noqa: E402

CONFIG = (Path(__file__).parents[2] / "saved_models" / "batching.config").read_text()
BATCHING = {name: int(value) for name, value in re.findall(r"(?m)^(\w+) { value: (\d+) }", CONFIG)}
PADS = "\npad_variable_length_inputs: true" in CONFIG


def merged(tensors):
    """Each tensor is padded with its own first element, as in tensorflow_serving/batching/batching_util.cc."""
    if not PADS or tensors[0].ndim == 1:
        return np.concatenate(tensors)
    longest = max(tensor.shape[1] for tensor in tensors)
    padding = [np.tile(tensor[:1, :1], (len(tensor), longest - tensor.shape[1])) for tensor in tensors]
    return np.concatenate([np.hstack(pair) for pair in zip(tensors, padding, strict=True)])


class Servable:
    def __init__(self, folder):
        self.open_batches, self.lock = {}, threading.Lock()
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        with self.session.graph.as_default():
            self.signatures = tf.compat.v1.saved_model.load(self.session, ["serve"], folder).signature_def
        for record in tf.data.TFRecordDataset(str(Path(folder, "assets.extra", "tf_serving_warmup_requests"))):
            request = prediction_log_pb2.PredictionLog.FromString(record.numpy()).predict_log.request
            inputs = {name: tf.make_ndarray(value) for name, value in request.inputs.items()}
            assert self.run(request.model_spec.signature_name, inputs)["status"].tolist() == [b"ok"]

    def run(self, signature, inputs):
        signature = self.signatures[signature]
        feeds = {tensor.name: inputs[name] for name, tensor in signature.inputs.items()}
        return self.session.run({name: tensor.name for name, tensor in signature.outputs.items()}, feeds)

    def run_batched(self, signature, inputs, size, wait_s):
        """The request that opens a batch waits for others, then runs it. A failure fails them all."""
        limit = BATCHING["max_batch_size"]
        if size > limit:
            raise ValueError(f"Task size {size} is larger than maximum input batch size {limit}")
        with self.lock:
            batch = self.open_batches.get(signature)
            if opens := batch is None or batch.size + size > limit:
                batch = self.open_batches[signature] = SimpleNamespace(size=0, tasks=[], outputs=Future())
            start, batch.size = batch.size, batch.size + size
            batch.tasks.append(inputs)
        if opens:
            time.sleep(wait_s)
            with self.lock:
                if self.open_batches.get(signature) is batch:
                    del self.open_batches[signature]
            try:
                joined = {name: merged([task[name] for task in batch.tasks]) for name in inputs}
                batch.outputs.set_result(self.run(signature, joined))
            except Exception as error:
                batch.outputs.set_exception(error)
        outputs = batch.outputs.result()
        if any(np.shape(output)[:1] != (batch.size,) for output in outputs.values()):
            raise ValueError("Tensors in the response must all have the batch on dimension 0")
        return [{name: output[start + n] for name, output in outputs.items()} for n in range(size)], batch.size

    def predict(self, request, wait_s):
        signature, rows = request.get("signature_name", "serving_default"), request["instances"]
        names = list(self.signatures[signature].inputs)
        columns = {name: [row[name] if isinstance(row, dict) else row for row in rows] for name in names}
        inputs = {name: np.array(column, object) for name, column in columns.items()}
        return self.run_batched(signature, inputs, len(rows), wait_s)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        name = self.path.removeprefix("/v1/models/").removesuffix(":predict")
        if name not in SERVABLES:
            return self.reply(404, {"error": f"Servable not found for request: Latest({name})"})
        try:
            request = json.loads(body, object_hook=lambda o: base64.b64decode(o["b64"]) if list(o) == ["b64"] else o)
            wait_s = float(self.headers.get("X-Batch-Timeout", BATCHING["batch_timeout_micros"] / 1e6))
            predictions, batch_size = SERVABLES[name].predict(request, wait_s)
            self.reply(200, {"predictions": predictions}, batch_size)
        except (tf.errors.OpError, ValueError, KeyError) as error:
            self.reply(400, {"error": getattr(error, "message", str(error))})

    def reply(self, status, content, batch_size=0):
        body = json.dumps(
            content, allow_nan=False, default=lambda v: v.decode() if isinstance(v, bytes) else v.tolist()
        )
        self.send_response(status)
        self.send_header("X-Batch-Size", batch_size)
        self.end_headers()
        self.wfile.write(body.encode())


SERVABLES = {name: Servable(folder) for name, folder in (word.split("=", 1) for word in sys.argv[1:])}
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()

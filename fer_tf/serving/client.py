"""A client for TF Serving's REST API, with the interface of a local recognizer."""

import base64
import io
import json
import time
import urllib.error
import urllib.request
from collections.abc import Iterable, Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

from fer_tf.errors import UnreadableMedia, UserError
from fer_tf.inference.face import Face
from fer_tf.inference.recognizer import Recognizer, Resting
from fer_tf.inference.record import Record
from fer_tf.media import Photo, to_rgb
from fer_tf.vision.clip import tick
from fer_tf.vision.windows import scoring_starts

MAX_BATCH = 32  # The max_batch_size of saved_models/batching.config.
REQUEST_S = 3  # What a batch should take: a tenth of TF Serving's REST timeout, as others may share the server.


class Server:
    """One served model, such as http://127.0.0.1:8501/v1/models/NAME. Without a path, the one named `default`."""

    def __init__(self, url: str, timeout_s: float) -> None:
        url = url.strip().rstrip("/").removesuffix(":predict")
        url = url if "://" in url else f"http://{url}"
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound:
            raise UserError(f"Give the server as http://HOST:8501/v1/models/NAME; got {url!r}.")
        self.url, self.timeout_s = url if parts.path else f"{url}/v1/models/default", timeout_s
        self.batch_size = 1  # Until the model's speed is known.
        (metadata,) = self.ask("metadata", [""])
        self.record = Record.from_json(metadata["record"], self.url)
        self.fingerprint = metadata.get("fingerprint", metadata["record"])  # An export of 0.1 has only the latter.

    def score_faces(self, faces: Any) -> np.ndarray:
        return self._scores("cropped", list(map(_png, faces)))[:, 0]

    def score_measured(self, faces: Any, reference: Any) -> np.ndarray:
        rest = _png(reference)
        return self._scores("measured", [{"images": _png(face), "references": rest} for face in faces])

    def _scores(self, signature: str, instances: list) -> np.ndarray:
        answers: list[dict[str, Any]] = []
        while batch := instances[len(answers) : len(answers) + self.batch_size]:
            start = time.perf_counter()
            answers += self.ask(signature, batch)
            self.batch_size = int(np.clip(len(batch) * REQUEST_S / (time.perf_counter() - start), 1, MAX_BATCH))
        return np.array([answer["probabilities"] for answer in answers])

    def score_track(self, faces: Any, times: Any) -> np.ndarray:
        """The server places its windows by the track's length, so one pixel stands for each face outside them."""
        config, times = self.record.config, np.asarray(times, np.float64)
        _, kept = np.unique(tick(times, config.preprocess.fps), return_index=True)  # As the server resamples.
        starts = scoring_starts(len(kept), config).numpy()
        scored = {start + step for start in starts for step in range(config.sampling.window + 1)}
        pixel = _png(np.zeros((1, 1, 1), np.uint8))
        frames = [_png(faces[index]) if place in scored else pixel for place, index in enumerate(kept)]
        # A batching server pads with the first frame, and an empty one cannot be taken for a real one.
        clip = {"frames": ["", *frames], "times": [0.0, *times[kept].tolist()]}
        (answer,) = self.ask("cropped_clip", [clip])
        return np.array(_unless_refused(answer)["probabilities"])

    def ask(self, signature: str, instances: list) -> list[dict[str, Any]]:
        body = json.dumps({"signature_name": signature, "instances": instances}).encode()
        request = urllib.request.Request(f"{self.url}:predict", body, {"Content-Type": "application/json"})
        try:
            with urllib.request.urlopen(request, timeout=self.timeout_s) as response:
                return json.load(response)["predictions"]
        except urllib.error.HTTPError as error:
            said = error.read(2000).decode(errors="replace").strip()
            raise UserError(f"{self.url} answered {error.code}: {said}") from error
        except (OSError, HTTPException) as error:
            remedy = "Check that TF Serving runs there, and that this is its REST port (usually 8501)."
            raise UserError(f"No answer from {self.url}: {getattr(error, 'reason', error)}. {remedy}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.url} does not answer like TF Serving.") from error


class RemoteRecognizer(Recognizer):
    """A photo is sent whole. A video is tracked here and only its faces are sent, so its length is no matter.

    With a reference, which may be a video, a photo's faces are found here too.
    """

    scorer: Server

    def predict(self, photo: Photo, *, cropped: bool = False, reference: Resting | None = None) -> list[Face]:
        if reference is not None:
            return super().predict(photo, cropped=cropped, reference=reference)
        rgb = to_rgb(photo)  # A damaged file is this input's fault, and must not look like the server's.
        path = Path(photo).expanduser() if isinstance(photo, str | Path) else None
        data = path.read_bytes() if path and path.is_file() else photo  # A pipe or an open file is read only once.
        as_it_is = isinstance(data, bytes) and data.startswith((b"\xff\xd8\xff", b"\x89PNG"))
        image = _b64(data) if as_it_is else _png(rgb)  # type: ignore[arg-type]
        answer = _unless_refused(self.scorer.ask("cropped" if cropped else "serving_default", [image])[0])
        angles = answer.get("angles", [[np.nan] * 2] * answer["count"])
        return [self._face(answer["boxes"][n], angles[n], answer["probabilities"][n]) for n in range(answer["count"])]

    def predict_photos(
        self, photos: Iterable[Photo], *, cropped: bool = False, reference: Resting | None = None
    ) -> Iterator[list[Face] | UnreadableMedia]:
        rest = self._read(reference, cropped)
        for photo in photos:
            try:
                yield self.predict(photo, cropped=cropped, reference=rest)
            except UnreadableMedia as error:
                yield error


def _unless_refused(answer: dict[str, Any]) -> dict[str, Any]:
    if answer["status"] not in ("ok", "no_face"):
        raise UnreadableMedia(f"the server's status is {answer['status']}")
    return answer


def _png(pixels: Any) -> dict[str, str]:
    file, pixels = io.BytesIO(), np.asarray(pixels)
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, "png", compress_level=1)
    return _b64(file.getvalue())


def _b64(data: bytes) -> dict[str, str]:
    return {"b64": base64.b64encode(data).decode()}

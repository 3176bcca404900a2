"""What a trained model carries beside its weights: all that is needed to use it, and what it has seen."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fer_tf.config import Config
from fer_tf.config.toml import CONFIG_FORMAT
from fer_tf.datasets import CATALOG, Dataset, subjects_of
from fer_tf.errors import DamagedFile
from fer_tf.formats import Format
from fer_tf.inference.correction import Correction, Corrections
from fer_tf.methods.resolving import config_from
from fer_tf.pipelines.copies import known_among
from fer_tf.pipelines.fingerprints import as_rows
from fer_tf.pipelines.items import Prepared
from fer_tf.vision.clip import PREPROCESSING

DIGEST_BYTES = 12


def _packed(digests: Iterable[str]) -> str:
    return base64.b64encode(bytes.fromhex("".join(sorted(set(digests))))).decode()


def _to_format_2(model: dict[str, Any]) -> dict[str, Any]:
    """Digests are packed, and the settings get a version of their own."""
    sources = [source | {"digests": _packed(source["digests"])} for source in model["sources"]]
    return model | {"sources": sources, "config": {"format": 1, **model["config"]}}


MODEL_FORMAT = Format(_to_format_2)


@dataclass(frozen=True)
class Source:
    """Data that weights were fitted or chosen on."""

    dataset: str
    terms: str
    subjects: list[str]
    digests: str = ""  # Of each sample's content, so that a renamed copy is recognised; joined, in base 64.
    fingerprints: str = ""  # The same for a copy that was saved again or resized. Release 0.1 kept none.

    @staticmethod
    def of(dataset: Dataset, items: Sequence[Prepared]) -> Source:
        subjects = subjects_of(item.sample for item in items)
        digests, fingerprints = (item.digest for item in items), (item.fingerprint.hex() for item in items)
        return Source(dataset.name, dataset.terms, subjects, _packed(digests), _packed(fingerprints))


@dataclass(frozen=True)
class Record:
    classes: list[str]
    config: Config
    sources: list[Source]
    temperature: float = 1.0  # Calibrates the scores.
    corrections: Corrections = field(default_factory=Corrections)  # How a reference face acts on them.
    measured_temperature: float = 1.0  # Of a network that reads the reference itself.

    def to_json(self) -> str:
        content = asdict(self) | {"config": CONFIG_FORMAT.stamped(asdict(self.config))}
        stored = MODEL_FORMAT.stamped(PREPROCESSING.stamped(content))
        return json.dumps(stored | {"checksum": _checksum(stored)}, indent=1)

    @staticmethod
    def from_json(text: str | bytes, origin: object) -> Record:
        try:
            stored = json.loads(text)
            MODEL_FORMAT.version_of(stored, origin)  # First, because a newer one may have another checksum.
            if stored.pop("checksum") != _checksum(stored):
                raise ValueError("bad checksum")
            stored = PREPROCESSING.opened(MODEL_FORMAT.opened(stored, origin), origin)
            config = config_from(CONFIG_FORMAT.opened(stored["config"], origin))
            sources = [Source(**source) for source in stored["sources"]]
            classes, temperature = list(map(str, stored["classes"])), float(stored["temperature"])
            corrections = {kind: Correction(**each) for kind, each in stored.get("corrections", {}).items()}
            measured_temperature = float(stored.get("measured_temperature", 1))
            return Record(classes, config, sources, temperature, Corrections(**corrections), measured_temperature)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DamagedFile(f"{origin} is damaged ({error!r}). Restore it from a copy.") from error


def seen_among(items: Sequence[Prepared], dataset: Dataset, sources: Iterable[Source]) -> set[Prepared]:
    """The items whose content, or whose subject, is in any of the sources. Only a preprocessed one shows as a copy."""
    digests, subjects, fingerprints = set(), set(), []
    for source in sources:
        digests.update(base64.b64decode(source.digests).hex(" ", DIGEST_BYTES).split())
        fingerprints.append(base64.b64decode(source.fingerprints))
        if _people(source.dataset) == _people(dataset.name):
            subjects.update(source.subjects)
    seen = {item for item in items if item.digest in digests} | known_among(items, as_rows(fingerprints))
    subjects.update(subjects_of(item.sample for item in seen))
    return seen | {item for item in items if item.sample.subject in subjects}


def _checksum(stored: dict) -> str:
    """One changed digit could leave sound JSON, and a model that answers wrongly."""
    return hashlib.sha256(json.dumps(stored).encode()).hexdigest()


def _people(dataset: str) -> str:
    """Whose ids a data set uses. Editions and parts of one set share them, and so may any two of a user's sheets."""
    if dataset not in (*CATALOG, "demo"):
        return "own"
    return {"baum1a": "baum1s", "afew5": "afew6"}.get(dataset, dataset)

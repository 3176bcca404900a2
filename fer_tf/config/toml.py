"""Settings from and to TOML: pipeline files, a run's config.toml, and --set."""

import logging
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomli_w

from fer_tf.config.settings import Config
from fer_tf.config.values import Values, flat, merge
from fer_tf.errors import UserError
from fer_tf.formats import Format

CONSTANTS = {"sampling.train_windows_per_second": 1.0, "gan.cycle_weight": 10.0}  # Settings in format 1.
_IN_EVERY_RUN = ("dataset", "data_dir", "init_from", "backbone", "split_seed", "sampling", "augment", "resnet", "train")
_UNUSED_IN_1 = {
    "two-stream": {"generator", "channel", "gan"},
    "four-channel": {"two_stream", "train.motion_lead"},
    "static": {"generator", "gan", "two_stream", "train.motion_lead"},
}

log = logging.getLogger(__name__)


def is_a_runs_config(values: Values) -> bool:
    """A run spells out every setting, so none of them is the user's own wish."""
    return all(key in values for key in _IN_EVERY_RUN)


def _to_format_2(values: Values) -> dict[str, Any]:
    """Two settings become constants. A run's file keeps its own method's alone, and names the model that it had."""
    kept = {key: value for key, value in flat(values).items() if (key, value) not in CONSTANTS.items()}
    if is_a_runs_config(values):
        unused = _UNUSED_IN_1.get(values["method"], set())
        kept = {key: value for key, value in kept.items() if not {key, key.partition(".")[0]} & unused}
        if kept["init_from"] in ("default", "ravdess"):
            kept["init_from"] += "-0.1"
        for key in kept.keys() & CONSTANTS:
            log.info("That run had %s = %s. Any further training uses %s.", key, kept.pop(key), CONSTANTS[key])
    return merge(kept)


CONFIG_FORMAT = Format(_to_format_2)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from error
    return CONFIG_FORMAT.opened({"format": 1} | values, path)


def to_toml(config: Config) -> str:
    return tomli_w.dumps(CONFIG_FORMAT.stamped(asdict(config)))


def parse_assignment(text: str) -> dict[str, Any]:
    """`train.epochs=3` to {"train": {"epochs": 3}}."""
    key, equals, raw = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"--set takes KEY=VALUE, such as train.epochs=3; got {text!r}.")
    try:
        value = tomllib.loads(f"value = {raw.lower() if raw.lower() in ('true', 'false') else raw}")["value"]
    except tomllib.TOMLDecodeError:
        value = raw  # A bare word: shells remove the quotes.
    return merge({key: value})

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

CONSTANT_SINCE_2 = {"sampling.train_windows_per_second": 1.0, "channel.alpha": 12.0, "gan.cycle_weight": 10.0}

log = logging.getLogger(__name__)


def is_a_runs_config(values: Values) -> bool:
    """A run spells out every setting, even these, which a pipeline file has no reason to name together."""
    return values.keys() >= {"data_dir", "init_from", "backbone", "folds", "validation_share", "seed", "split_seed"}


def _without_constants(values: Values) -> dict[str, Any]:
    kept = flat(values)
    for key, constant in CONSTANT_SINCE_2.items():
        if (value := kept.pop(key, constant)) != constant:
            if not is_a_runs_config(values):
                raise UserError(f"{key} is no longer a setting: it is always {constant}. Leave it out.")
            log.warning("That run had %s = %s. Any further training uses %s.", key, value, constant)
    return merge(kept)


CONFIG_FORMAT = Format(_without_constants)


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

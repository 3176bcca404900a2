"""From plain values to frozen settings. Pydantic checks them, and this words its findings for users."""

import json
from collections.abc import Collection
from dataclasses import Field, fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from fer_tf.config.settings import Config
from fer_tf.config.values import Values, flat, merge
from fer_tf.errors import UserError

_KINDS: dict[Any, str] = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_adapter: Any = cache(TypeAdapter)


def validated(settings: type[Config], values: Values) -> Config:
    """Each value by itself. Keys that these settings do not have are passed over."""
    known = fields_of(settings)
    given = {key: value for key, value in flat(values).items() if key in known}
    given |= {
        key: one_of(key, value, choices) for key, value in given.items() if (choices := get_args(known[key].type))
    }
    try:  # As JSON, because strictness would otherwise refuse a dictionary for a table.
        return _adapter(settings).validate_json(json.dumps(merge(given), default=str), strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"])) or "dataset"  # Only a path that is not Unicode gives no place.
        rule = _KINDS.get(known[key].type, "a table of settings")
        if fault["type"].endswith("than_equal"):
            rule = "from {ge} to {le}".format(**known[key].metadata)
        raise UserError(f"{key} must be {rule}; got {given[key]!r}.") from None


def one_of(key: str, value: object, choices: Collection[str]) -> str:
    if str(value).lower() not in choices:
        raise UserError(f"{key} must be one of {', '.join(choices)}; got {value!r}.")
    return str(value).lower()


def unknown_key(key: str, known: Collection[str]) -> UserError:
    elsewhere = sorted(name for name in known if name.rpartition(".")[2] == key.lower().rpartition(".")[2])
    close = " or ".join(elsewhere or get_close_matches(key.lower(), known, 1))
    beside = ", ".join(name for name in known if name.rpartition(".")[0] in (key.rpartition(".")[0], ""))
    return UserError(f"Unknown setting {key!r}. " + (f"Did you mean {close}?" if close else f"Choose from: {beside}."))


def fields_of(settings: Any, prefix: str = "") -> dict[str, Field]:
    """Every table and setting, by its flat key."""
    found = {}
    for setting in fields(settings):
        found[key := prefix + setting.name] = setting
        found |= fields_of(setting.type, f"{key}.") if is_dataclass(setting.type) else {}
    return found

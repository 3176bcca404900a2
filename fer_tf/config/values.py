"""Settings as plain values: nested as in a pipeline file, or flat under keys such as "train.epochs"."""

from collections.abc import Mapping
from typing import Any

Values = Mapping[str, Any]


def flat(values: Values, prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in values.items():
        found |= flat(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return found


def merge(*layers: Values) -> dict[str, Any]:
    """Nested values from nested or flat layers, of which the later ones win."""
    merged: dict[str, Any] = {}
    for key, value in (item for layer in layers for item in flat(layer).items()):
        table, _, inner = key.partition(".")
        earlier = merged[table] if isinstance(merged.get(table), Mapping) else {}
        merged[table] = merge(earlier, {inner: value}) if inner else value
    return merged

"""The groups that a data set's further columns make, such as gender or age."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fer_tf.datasets.names import folded, tidy
from fer_tf.reporting.cases import Case

MOST_NUMBERS, BANDS = 8, 4  # A column of more numbers than this is cut into bands of about equal size.
MOST_GROUPS = 30  # A column of more is ids or remarks.


def groups_of(cases: Sequence[Case]) -> dict[str, dict[str, np.ndarray]]:
    """By column, each group's name and a mask of its cases. A column that makes no groups has none."""
    columns = dict.fromkeys(column for case in cases for column in case.groups or ())
    return {column: _groups([(case.groups or {}).get(column, "") for case in cases]) for column in columns}


def _groups(cells: Sequence[str]) -> dict[str, np.ndarray]:
    keys, numbers = np.array(list(map(folded, cells)), object), np.array(list(map(_number, cells)))
    known, groups = numbers[np.isfinite(numbers)], {}
    if len(set(known)) > MOST_NUMBERS:
        for low, high in pairwise([*np.unique(np.quantile(known, np.arange(BANDS) / BANDS, method="lower")), np.inf]):
            among = (low <= numbers) & (numbers < high)
            groups[f"{low:g} to {numbers[among].max():g}"] = among
        keys[np.isfinite(numbers)] = None
    names = {key: tidy(cell) or "(blank)" for key, cell in zip(keys[::-1], cells[::-1], strict=True) if key is not None}
    if len(groups) + len(names) > MOST_GROUPS:
        return {}
    return groups | {names[key]: keys == key for key in sorted(names)}


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan

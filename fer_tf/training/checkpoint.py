"""The state of a stage after its last whole epoch, in one file."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np

from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.errors import DamagedFile
from fer_tf.formats import Format

CHECKPOINT_FORMAT = Format()
History = list[dict[str, float]]  # Measures, an entry an epoch.

log = logging.getLogger(__name__)


@dataclass
class Progress:
    history: History = field(default_factory=list)
    best: list[np.ndarray] = field(default_factory=list)  # The weights of the best epoch, if that is kept.


def save(path: Path, variables: Sequence[keras.Variable], progress: Progress) -> None:
    header = json.dumps(CHECKPOINT_FORMAT.stamped({"history": progress.history, "best": len(progress.best)}))
    arrays = {f"state/{index}": variable.numpy() for index, variable in enumerate(variables)}
    arrays |= {f"best/{index}": weights for index, weights in enumerate(progress.best)}
    write_arrays(path, arrays | {"header": np.array(header)})


def restore(path: Path, variables: Sequence[keras.Variable]) -> Progress:
    if not path.exists():
        return Progress()
    try:
        arrays = read_arrays(path)
    except DamagedFile:
        log.warning("%s is damaged, so this stage starts again.", path)
        return Progress()
    header = CHECKPOINT_FORMAT.opened(json.loads(str(arrays["header"])), path)
    for index, variable in enumerate(variables):
        variable.assign(arrays[f"state/{index}"])
    return Progress(header["history"], [arrays[f"best/{index}"] for index in range(header["best"])])

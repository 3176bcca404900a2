"""A model on disk: a folder with `record.json` and `weights.npz`."""

from pathlib import Path
from typing import NamedTuple

from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.errors import UserError
from fer_tf.files import write_text
from fer_tf.inference.record import Record
from fer_tf.nn.weights import Weights
from fer_tf.training.transfer import Start

SHIPPED = Path(__file__).parent / "shipped"


class Stored(NamedTuple):
    record: Record
    weights: Weights

    def as_start(self) -> Start:
        return Start(self.record.config, self.record.classes, self.weights)

    def save(self, folder: Path) -> None:
        write_arrays(folder / "weights.npz", self.weights)
        write_text(folder / "record.json", self.record.to_json())  # Last: it is what marks a model as there.

    @staticmethod
    def load(model: str | Path, classifier: bool = True) -> Stored:
        folder = _find(model)
        record = Record.from_json((folder / "record.json").read_bytes(), folder / "record.json")
        if classifier and (product := record.config.product) != "model":
            raise UserError(f"{model} is a {product} alone, which cannot classify. Give it to `train --{product}`.")
        return Stored(record, read_arrays(folder / "weights.npz"))


def _find(model: str | Path) -> Path:
    """From a run folder, the folder of its product, or the name of a model that ships with the package."""
    shipped = {folder.name: folder for folder in SHIPPED.glob("*")}
    if isinstance(model, str) and model in shipped:
        return shipped[model]
    path = Path(model).expanduser()
    products = path.glob("*") if (path / "run.json").exists() else []
    for folder in (path / "model", path, *products):
        if (folder / "record.json").is_file():
            return folder
    raise UserError(f"There is no trained model in {path}. Give a finished run, or one of: {', '.join(shipped)}.")

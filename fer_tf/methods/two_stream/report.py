"""What the network looks at: its attention maps, and its shared weights."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from fer_tf.config import Config
from fer_tf.methods.protocol import EXAMPLES, Evidence, Section
from fer_tf.nn.weights import Weights
from fer_tf.plotting.pictures import Picture, gallery
from fer_tf.training.split import FoldData


def examine(weights: Weights, split: FoldData, config: Config) -> Evidence:
    shared = {name.removesuffix("/w"): np.exp(w[..., 0]) for name, w in weights.items() if name.startswith("shared_")}
    return Evidence(arrays=shared)


def section(folds: Mapping[str, Evidence], config: Config) -> Section:
    arrays, pictures = next(iter(folds.values())).arrays, []
    if "face" in arrays:
        heat = colormaps["inferno"](arrays["attention"][..., 0] / arrays["attention"].max((1, 2))[:, None])[..., :3]
        rows = {"face": arrays["face"], "attention": (0.5 * arrays["face"] + 0.5 * 255 * heat).astype(np.uint8)}
        caption = f"{EXAMPLES} Yellow marks the highest weight."
        pictures.append(Picture("Attention", caption, gallery(rows, arrays["titles"].tolist())))
    if maps := [arrays[name] for name in sorted(arrays) if name.startswith("shared_")]:
        caption = "exp(W), by which both streams multiply each group's input. Red positions count for more."
        pictures.append(Picture("Shared weights", caption, _weight_maps(maps)))
    return Section(pictures)


def _weight_maps(maps: Sequence[np.ndarray]) -> Figure:
    """Maps of factors [S, S], each on its own scale, with white for 1."""
    figure = Figure((2.2 * len(maps), 2), layout="constrained")
    for number, factors in enumerate(maps, 1):
        axes = figure.add_subplot(1, len(maps), number, title=f"group {number}", xticks=[], yticks=[])
        figure.colorbar(axes.imshow(factors, cmap="RdBu_r", norm=CenteredNorm(1)), shrink=0.7)
    return figure

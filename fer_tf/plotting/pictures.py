"""Pictures and tables for a report or a notebook. Nothing touches pyplot's global state."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from fer_tf.plotting.lettering import legible, style


class Picture(NamedTuple):
    title: str
    caption: str
    figure: Figure


class Table(NamedTuple):
    title: str
    caption: str
    header: Sequence[str]
    rows: Mapping[str, Sequence[float | str]]


def gallery(rows: Mapping[str, Iterable[np.ndarray]], titles: Sequence[str], inches: float = 1.25) -> Figure:
    """Named rows of uint8 pictures, grey or RGB, under column titles."""
    figure = Figure((inches * len(titles) + 0.4, inches * len(rows) + 0.5), layout="constrained")
    grid = figure.subplots(len(rows), len(titles), squeeze=False)
    for line, (name, pictures) in zip(grid, rows.items(), strict=True):
        line[0].set_ylabel(legible(name), fontsize="small", **style(name))
        for axes, picture in zip(line, pictures, strict=True):
            axes.imshow(picture.squeeze(), cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[], frame_on=False)
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(legible(title), fontsize="small", **style(title))
    return figure


def stretched(values: np.ndarray) -> np.ndarray:
    """Any array as uint8, from black for its lowest value to white for its highest."""
    return np.interp(values, (np.min(values), np.max(values)), (0, 255)).astype(np.uint8)


def flow_picture(flow: np.ndarray, longest: float) -> np.ndarray:
    """Flow [..., 2] as uint8 RGB: hue is direction, and white is no motion."""
    x, y = np.moveaxis(flow.astype(np.float32), -1, 0)
    hue, strength = np.arctan2(y, x) / (2 * np.pi) % 1, np.minimum(np.hypot(x, y) / longest, 1)
    return (255 * hsv_to_rgb(np.stack([hue, strength, np.ones_like(hue)], -1))).astype(np.uint8)


def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=100)
    return file.getvalue()

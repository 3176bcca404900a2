"""Figures for the report and for notebooks. None of them touches pyplot's global state."""

import io
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm, hsv_to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fer_tf.recognizer.lettering import legible, style

History = Sequence[Mapping[str, float]]


def curves(histories: Mapping[str, History]) -> Figure:
    """A panel a measure and a colour a fold; validation is dashed."""
    measures = [name for name in next(iter(histories.values()))[0] if not name.startswith("val_")]
    columns = min(len(measures), 4)
    rows = -(-len(measures) // columns)
    figure = Figure((max(3.2 * columns, 9), 3 * rows), layout="constrained")
    for place, measure in enumerate(measures, 1):
        axes = figure.add_subplot(rows, columns, place, title=measure.replace("_", " "), xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        for number, (fold, history) in enumerate(histories.items()):
            for key, line, label in ((measure, ".-", legible(f"fold {fold}")), (f"val_{measure}", ".--", None)):
                if key in history[0]:
                    values = [epoch[key] for epoch in history]
                    axes.plot(range(1, len(values) + 1), values, line, color=f"C{number}", label=label, markersize=3)
    if 1 < len(histories) <= 10:
        for text in figure.axes[0].legend(fontsize="small").get_texts():
            text.set(**style(text.get_text()))
    return figure


def confusion(matrix: Sequence[Sequence[int]], classes: Sequence[str]) -> Figure:
    counts = np.array(matrix)
    answers = [*classes, "(no score)"] if counts[:, -1].any() else list(classes)
    counts = counts[:, : len(answers)]
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = min(2.5 + 0.45 * len(answers), 20)
    figure = Figure((side, side - 0.3), layout="constrained")
    axes = figure.add_subplot(xlabel="answer", ylabel="truth")
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(answers)), [*map(legible, answers)], rotation=40, ha="right", **style(*answers))
    axes.set_yticks(range(len(classes)), [*map(legible, classes)], **style(*classes))
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    return figure


def reliability(bins: Sequence[Mapping[str, float]]) -> Figure:
    confidence, accuracy, counts = (np.array([row[key] for row in bins]) for key in ("confidence", "accuracy", "n"))
    figure = Figure((4.4, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="confidence", ylabel="accuracy", xlim=(0, 1.04), ylim=(-0.04, 1.04))
    axes.plot([0, 1], [0, 1], "--", color="grey")
    axes.scatter(confidence, accuracy, 10 + 800 * counts / counts.sum(), alpha=0.7)
    axes.grid(alpha=0.3)
    return figure


def weight_maps(maps: Sequence[np.ndarray]) -> Figure:
    """Maps of factors [S, S], each on its own scale, with white for 1."""
    figure = Figure((2.2 * len(maps), 2), layout="constrained")
    for number, factors in enumerate(maps, 1):
        axes = figure.add_subplot(1, len(maps), number, title=f"group {number}", xticks=[], yticks=[])
        figure.colorbar(axes.imshow(factors, cmap="RdBu_r", norm=CenteredNorm(1)), shrink=0.7)
    return figure


def fusion_search(flow_shares: np.ndarray, scores: np.ndarray) -> Figure:
    figure = Figure((5.5, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="weight of the two flow channels", ylabel="score")
    axes.scatter(flow_shares, scores, 12, alpha=0.4)
    axes.scatter(flow_shares[scores.argmax()], scores.max(), 150, "red", marker="*")
    axes.grid(alpha=0.3)
    return figure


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


def heat_over(face: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """A uint8 face [S, S, C] under a map [S, S, 1], from black for none to yellow for the map's highest."""
    colours = colormaps["inferno"](heat[..., 0] / heat.max())[..., :3]
    return (0.5 * face + 0.5 * 255 * colours).astype(np.uint8)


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

"""The plots that every report has."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fer_tf.plotting.lettering import legible, style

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

"""Write a run's results: `metrics.json`, `predictions.csv` and a self-contained `report.html`."""

import base64
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from fer_tf import __version__
from fer_tf.files import write_text
from fer_tf.plotting.pictures import Picture, Table, png
from fer_tf.reporting import plots
from fer_tf.reporting.cases import Case, Predictions
from fer_tf.reporting.comparison import in_points
from fer_tf.reporting.metrics import compute_metrics


class Mistake(NamedTuple):
    case: Case
    answer: str
    confidence: float
    face: np.ndarray  # uint8 [S, S, 1 or 3]


@dataclass(frozen=True)
class Context:
    """What the report says around the figures."""

    title: str
    notes: Sequence[str]
    terms: Sequence[str]
    settings: str
    left_out: Sequence[tuple[str, str]]  # Source and reason.
    pictures: Sequence[Picture]
    tables: Sequence[Table]
    details: Mapping[str, Any]  # Added to metrics.json.
    mistakes: Sequence[Mistake] = ()


@dataclass(frozen=True)
class Result:
    folder: Path
    metrics: dict[str, Any] = field(default_factory=dict)
    pictures: dict[str, Figure] = field(default_factory=dict)  # The report's, by title.
    export: Path | None = None


def write_results(folder: Path, predictions: Predictions, context: Context) -> Result:
    metrics = compute_metrics(predictions) | dict(context.details)
    metrics |= {"notes": list(context.notes), "left_out": dict(context.left_out)}
    pictures = list(context.pictures)
    if metrics.get("reliability"):
        caption = (
            f"The expected calibration error is {metrics['calibration_error']:.3f}. A dot is a band of confidence, "
            "sized by its samples; on the dashed line, an answer is right as often as its confidence says."
        )
        pictures.insert(0, Picture("Reliability", caption, plots.reliability(metrics["reliability"])))
    if metrics["n"]:
        figure = plots.confusion(metrics["confusion"], metrics["classes"])
        pictures.insert(0, Picture("Confusion matrix", "Counts, shaded by their share of the row.", figure))
    page = _template().render(metrics=metrics, context=context, pictures=pictures, version=__version__)
    write_text(folder / "predictions.csv", predictions.to_csv())
    write_text(folder / "report.html", page)
    write_text(folder / "metrics.json", json.dumps(metrics, indent=2, allow_nan=False))
    return Result(folder, metrics, {picture.title: picture.figure for picture in pictures})


def headline(metrics: Mapping[str, Any]) -> str:
    if not metrics["n"]:
        return "This run has no test accuracy."
    interval, majority = metrics["intervals"]["accuracy"], metrics["majority"]
    too_few = f"too few {metrics['interval_over']} for an interval"
    doubt = f"95% interval {interval[0]:.1%} to {interval[1]:.1%}" if interval else too_few
    unscored = metrics["n"] - metrics["statuses"].get("ok", 0)
    return (
        (
            f"Accuracy {metrics['accuracy']:.1%} ({doubt}), UAR {metrics['uar']:.1%}, "
            f"macro F1 {metrics['macro_f1']:.1%} on {metrics['n']:,} test samples; "
            f"always answering {majority['class']} would give {majority['accuracy']:.1%}."
        )
        + (f" {unscored:,} had no score and count as errors." if unscored else "")
        + _with_reference(metrics)
    )


def _with_reference(metrics: Mapping[str, Any]) -> str:
    if not (found := metrics.get("reference", {})).get("n"):
        return " No sample had a reference." if found else ""
    return (
        f" With a reference, {found['n']:,} of them go from {found['without']['accuracy']:.1%} to "
        f"{found['with']['accuracy']:.1%}; the change in points is {in_points(found['gain'], 'accuracy', '+')}."
    )


def against_start(metrics: Mapping[str, Any]) -> Iterator[str]:
    """What training has gained over the model that it started from, if there was one."""
    if not (start := metrics.get("start")):
        return
    name, before, gain = start["name"], metrics["variants"]["starting_model"]["accuracy"], start["gain"]
    change = in_points(gain, "accuracy", "+")
    yield f"Untouched, {name} scores {before:.1%} on the same samples; the change in points is {change}."
    if "gain_on_known" in start:
        unknown, change = ", ".join(start["unknown_classes"]), in_points(start["gain_on_known"], "accuracy", "+")
        yield f"It does not know {unknown}. On the samples of the other classes, the change is {change}."
    if gain["accuracy"] < 0:
        yield f"This model did worse than {name} on this test."


def breakdown(metrics: Mapping[str, Any]) -> Iterator[str]:
    """A line for each group."""
    for column, groups in metrics["per_group"].items():
        for name, row in groups.items():
            interval = row["intervals"]["accuracy"]
            doubt = f" ({interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
            yield f"  {column} {name}: {row['accuracy']:.1%}{doubt} of {row['n']:,}{', a small group' * row['small']}"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["percent"] = lambda share: "" if share is None else f"{100 * share:.1f}"
    environment.filters["png"] = lambda figure: base64.b64encode(png(figure)).decode()
    environment.filters["face"] = lambda face: base64.b64encode(_face_png(face)).decode()
    return environment.get_template("report.html", globals={"headline": headline, "against_start": against_start})


def _face_png(face: np.ndarray) -> bytes:
    Image.fromarray(face.squeeze()).save(file := io.BytesIO(), "png")
    return file.getvalue()

"""The self-contained `report.html` of an analysis."""

import base64
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.colors import to_hex
from PIL import Image

from fer_tf import __version__
from fer_tf.analysis.findings import Findings
from fer_tf.analysis.study import Study
from fer_tf.inference.record import Record
from fer_tf.inference.steady import CHOSEN, MAX_YAW, NO_ANSWER, REFERENCED
from fer_tf.reporting.drawing import band, clock, clock_ticks, palette

MARK = '<meta name="generator" content="fer_tf analyze">'
OPEN_UP_TO = 5  # With more recordings, each starts folded.


def render(study: Study, record: Record) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"clock": clock, "base64": lambda data: base64.b64encode(data).decode(), "percent": _percent}
    return environment.get_template("page.html").render(
        recordings=[_recording(study, source, findings()) for source, findings in study.recordings],
        names=[*study.classes, *(name.replace("_", " ") for name in NO_ANSWER)],
        colours=[to_hex(colour / 255) for colour in palette(study.classes)],
        settings=study.settings,
        reference=_reference(study.settings.reference),
        record=record,
        folded=len(study.recordings) > OPEN_UP_TO,
        limits={"yaw": MAX_YAW, "sure": (REFERENCED if study.settings.reference else CHOSEN).sure},
        version=__version__,
    )


def _recording(study: Study, source: str, found: Findings) -> dict[str, Any]:
    start, stop = (found.times[0], found.times[-1] + found.spans[-1]) if len(found.times) else (0, 0)
    people = list(_people(found, study.classes, start, stop))
    shares, seen = ([each[key] for each in people] for key in ("shares", "seen"))
    return {
        "source": source,
        "length": stop - start,
        "ticks": [(clock(time), 100 * (time - start) / (stop - start)) for time in clock_ticks(start, stop)],
        "people": people,
        "shares": np.average(shares, 0, seen) if people else [],
        "damage": str(found.damage),
    }


def _people(found: Findings, classes: Sequence[str], start: float, stop: float) -> Iterator[dict[str, Any]]:
    states, shown = len(classes) + len(NO_ANSWER), found.people[found.moments]
    for person, course in enumerate(found.courses()):
        timeline = Image.fromarray(band(course, classes, start, stop)).quantize(32, Image.Quantize.MAXCOVERAGE)
        timeline.save(png := io.BytesIO(), "png")
        yield {
            "thumbnail": found.thumbnails[person],
            "timeline": png.getvalue(),
            "seen": course.spans.sum(),
            "shares": np.bincount(course.states % states, course.spans, states) / course.spans.sum(),
            "episodes": sum(course.states[part.start] >= 0 for part in course.stretches()),
            "referenced": found.referenced[person],
            "moments": [
                (picture, found.states[face], found.scores[face].max(), found.times[found.frames[face]])
                for face, picture in zip(found.moments[shown == person], found.pictures[shown == person], strict=True)
            ],
        }


def _reference(reference: object) -> str:
    if isinstance(reference, tuple):
        return f"their face from {clock(reference[0])} to {clock(reference[1])}"
    if isinstance(reference, Path):
        return f"their face in {reference.name}"
    return "their own whole footage, which hides an expression that is held throughout" if reference else ""


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"

"""What Label Studio, ELAN and BORIS export, as the grids and paths of an ordinary sheet."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fer_tf.datasets.sheets import Grid, read_text
from fer_tf.errors import UserError
from fer_tf.media import is_video

NO_SUBJECT = "no focal subject"  # BORIS's word for a blank.
# Plain titles of the columns that these tools add. They make no groups to break figures down by.
BOOKKEEPING = re.compile(
    "id|annotationid|(created|updated)at|leadtime|(begintime|endtime|duration|total|media|imageindex|imagefilepath).*"
    "|observation(date|type|duration.*)|fps.*|timeoffsets?|behaviortype|comment(start|stop)"
)
_ELAN_TIMES = {"hh:mm:ss.ms": r"\d+:\d\d:\d\d\.\d+", "ss.msec": r"\d+\.\d+", "msec": r"\d+"}


def label_studio_grid(path: Path) -> Grid:
    """A JSON or JSON-MIN export, with a row for each annotation and the columns of the CSV export."""
    try:
        rows = [row for task in json.loads(read_text(path)) for row in _label_studio_rows(task)]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is not a JSON export of Label Studio ({error}). Export it as JSON or CSV.") from error
    header = list(dict.fromkeys(title for row in rows for title in row))
    return [header, *([_cell(row.get(title)) for title in header] for row in rows)]


def elan_grid(path: Path) -> Grid | None:
    """ELAN's tab-delimited text has no header: tier, participant, times in one form or more, and the annotation."""
    lines = [line.split("\t") for line in read_text(path).splitlines()]
    rows = [line for line in lines if any(line) and not line[0].lstrip('"').startswith("#")]
    if not rows or len({len(row) for row in rows}) > 1:
        return None
    header = ["tier", *[""] * (len(rows[0]) - 1)]
    for unit, form in _ELAN_TIMES.items():
        places = [n for n in range(1, len(header) - 1) if all(re.fullmatch(form, row[n]) for row in rows)]
        if len(places) > 1 and "start" not in "".join(header):
            places = places[-3:] if unit == "msec" else places  # A participant may be a number too.
            header[places[0]], header[places[1]] = f"start {unit}", f"end {unit}"
            header[1] = header[1] or "participant"
    if "start" not in "".join(header):
        return None
    is_file = [all(row[n].lower().endswith(".eaf") for row in rows) for n in range(len(header))]
    header[is_file.index(True) - 1 if any(is_file) else -1] = "annotation"
    if any(is_file):
        header[is_file.index(True)] = "file"
    cells = ([cell.strip('" ') for cell in line] if len(line) == len(header) else [] for line in lines)
    return [header, *cells]


def video_named(stem: str, folder: Path) -> Path | None:
    """ELAN names its own file, or none, and the video usually shares that name."""
    videos = [path for path in folder.glob("*") if path.stem.casefold() == stem.casefold() and is_video(path)]
    return videos[0] if len(videos) == 1 else None


def _label_studio_rows(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "data" not in task:
        yield task
        return
    done = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
    for annotation in done:
        chosen = {part["from_name"]: part["value"].get("choices") for part in annotation["result"] if "value" in part}
        rater = annotation.get("completed_by")
        yield task["data"] | chosen | {"annotator": rater.get("id") if isinstance(rater, dict) else rater}
    if not done:
        yield task["data"]


def _cell(value: Any) -> str:
    return " + ".join(map(_cell, value)) if isinstance(value, list) else "" if value is None else str(value).strip()

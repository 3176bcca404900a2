"""The result of an analysis, as three tables and a plot."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fer_tf.analysis.findings import Findings
from fer_tf.analysis.settings import Settings
from fer_tf.inference.steady import NO_ANSWER
from fer_tf.reporting.cases import score_columns
from fer_tf.reporting.drawing import timelines
from fer_tf.reporting.rows import row_columns

TABLES = ("frames", "episodes", "people")
EPISODE_COLUMNS = ["source", "person", "label", "start_s", "end_s", "peak_s", "confidence"]
PEOPLE_COLUMNS = ["source", "person", "first_s", "last_s", "seen_s"]  # Then the shares, and `referenced`.
WHOLE_NUMBERS = ("frame", "track", "x", "y", "width", "height", "person")


class Recording(NamedTuple):
    source: str
    findings: Callable[[], Findings]  # A call, so that hundreds of hours need not be in memory at once.


@dataclass(frozen=True, repr=False)
class Study:
    recordings: Sequence[Recording]
    classes: Sequence[str]
    settings: Settings

    @cached_property
    def frames(self) -> pd.DataFrame:
        """A row for each face in each sampled frame: `predict`'s columns with steady scores, and `person`."""
        return pd.concat(self.pieces("frames"), ignore_index=True)

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """A row for each stretch of one expression."""
        return pd.concat(self.pieces("episodes"), ignore_index=True)

    @cached_property
    def people(self) -> pd.DataFrame:
        """A row for each person in each recording, with the shares of their time in sight."""
        return pd.concat(self.pieces("people"), ignore_index=True)

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """The recordings that could not be read, wholly or in part, and why."""
        return {source: damage for source, findings in self.recordings if (damage := str(findings().damage))}

    def plot(self) -> Figure:
        """Each person's labels and scores over time."""
        several = len(self.recordings) > 1
        courses = (
            (f"{source}, " * several + f"person {number}", course)
            for source, findings in self.recordings
            for number, course in enumerate(findings().courses(), 1)
        )
        return timelines(list(courses), self.classes)

    def pieces(self, table: str) -> Iterator[pd.DataFrame]:
        """One of the tables, a recording at a time."""
        make = {"frames": self.frames_of, "episodes": self.episodes_of, "people": self.people_of}[table]
        return (make(source, findings()) for source, findings in self.recordings)

    def frames_of(self, source: str, found: Findings) -> pd.DataFrame:
        names, answered = np.array([*self.classes, *NO_ANSWER], object)[found.states], found.states >= 0
        boxes, scores = found.boxes.astype(float), found.scores.astype(float).round(4)
        corners = boxes[:, :2].round()
        sizes = (boxes[:, :2] + boxes[:, 2:]).round() - corners
        columns = {
            "frame": found.numbers[found.frames],
            "time_s": found.times[found.frames].round(3),
            "track": found.tracks,
            **dict(zip(("x", "y", "width", "height"), np.hstack([corners, sizes]).T, strict=True)),
            "status": np.where(answered, "ok", names),
            "label": np.where(answered, names, None),
            "confidence": np.where(answered, scores.max(1), np.nan),
            **dict(zip(score_columns(self.classes), scores.T, strict=True)),
            **dict(zip(("yaw", "roll"), found.angles.astype(float).round(1).T, strict=True)),
            "referenced": found.referenced[found.people] if self.settings.reference else None,
            "person": found.people + 1,
        }
        table = pd.DataFrame(columns).reindex(columns=[*row_columns(self.classes), "person"])
        table = table.astype(dict.fromkeys(WHOLE_NUMBERS, "Int64") | {"referenced": "boolean", "reason": object})
        if (damage := str(found.damage)) or table.empty:
            table = table.reindex(range(len(table) + 1))
            table["status"] = [*columns["status"], "unreadable" if damage else "no_face"]
            table["reason"] = [*[None] * len(names), damage or None]
        return table.assign(source=source)

    def episodes_of(self, source: str, found: Findings) -> pd.DataFrame:
        rows = []
        for person, course in enumerate(found.courses(), 1):
            for part in course.stretches():
                times, spans, scores, states = (each[part] for each in course)
                if (state := states[0]) >= 0:
                    when = np.round([times[0], times[-1] + spans[-1], times[scores[:, state].argmax()]], 3)
                    confidence = round(float(np.average(scores[:, state], 0, spans)), 4)
                    rows.append((source, person, self.classes[state], *when, confidence))
        return _table(rows, EPISODE_COLUMNS, 3)

    def people_of(self, source: str, found: Findings) -> pd.DataFrame:
        rows, states = [], np.array([*self.classes, *NO_ANSWER])
        names = list(dict.fromkeys(states.tolist()))  # A model may have a class named unsure.
        for person, (times, spans, _, own) in enumerate(found.courses()):
            when = np.round([times[0], times[-1] + spans[-1], spans.sum()], 3)
            shares = np.round([spans[states[own] == name].sum() / spans.sum() for name in names], 4)
            rows.append((source, person + 1, *when, *shares))
        table = _table(rows, [*PEOPLE_COLUMNS, *(f"share_{name}" for name in names)], 2)
        return table.assign(
            referenced=pd.array(found.referenced if self.settings.reference else [None] * len(rows), "boolean")
        )


def _table(rows: list[tuple], columns: list[str], first_number: int) -> pd.DataFrame:
    """Typed even when it is empty."""
    return pd.DataFrame(rows, columns=columns).astype({"person": int} | dict.fromkeys(columns[first_number:], float))

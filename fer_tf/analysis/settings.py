"""What to analyze of each recording, and against which reference."""

import math
import re
from pathlib import Path
from typing import Literal, NamedTuple

from fer_tf.errors import UserError

RATE = 3.0  # Frames a second: enough for a second's smile, and the rate at which the smoothing was chosen.
TIME = r"(?:\d+:){0,2}\d+(?:\.\d+)?"


class Settings(NamedTuple):
    rate: float = RATE
    start_s: float = 0.0
    stop_s: float = math.inf
    reference: Path | tuple[float, float] | Literal["own"] | None = None

    @staticmethod
    def of(rate: float | None, start_s: float, stop_s: float, reference: object) -> Settings:
        rate = RATE if rate is None else rate
        if not 0 < rate <= 1000:
            raise UserError(f"The rate must be above 0 and at most 1000 frames a second; got {rate:g}.")
        return Settings(float(rate), *_range(start_s, stop_s, "analyze"), _reference(reference))


def seconds(text: str) -> float:
    if not re.fullmatch(TIME, text.strip()):
        raise UserError(f"Give a time as seconds, M:SS or H:MM:SS; got {text!r}.")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def _range(start_s: float, stop_s: float, purpose: str) -> tuple[float, float]:
    if not 0 <= start_s < stop_s:
        raise UserError(
            f"The time to {purpose} must start at 0 or later, and end after that; got {start_s:g} to {stop_s:g} s."
        )
    return float(start_s), float(stop_s)


def _reference(given: object) -> Path | tuple[float, float] | Literal["own"] | None:
    if given is None or given == "own":
        return None if given is None else "own"
    if isinstance(given, str) and (match := re.fullmatch(f"({TIME})-({TIME})", given)):
        given = tuple(map(seconds, match.groups()))
    if isinstance(given, tuple | list):
        start_s, stop_s = given
        return _range(start_s, stop_s, "take as the reference")
    if not (path := Path(str(given)).expanduser()).exists():
        remedy = "Give a photo or video of people at rest, a time range such as 0:05-0:20, or own."
        raise UserError(f"The reference {given} does not exist. {remedy}")
    return path

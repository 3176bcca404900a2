"""Which column of a user's sheet is which. A column that may matter to the split is never passed over."""

import re
import shlex
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from fer_tf.datasets.names import folded, split_named
from fer_tf.datasets.sheets import Columns, Row, plain_title
from fer_tf.errors import UserError

_PEOPLE = ("subject", "participant", "actor", "person", "speaker", "subj", "patient", "identity", "individual")
_UNITS = ("", "s", "sec", "secs", "seconds", "ss.msec", "hh:mm:ss.ms", "hh:mm:ss", "ms", "msec")


def _titles(*choices: Sequence[str]) -> list[str]:
    return [" ".join(words) for words in product(*choices)]


TITLES: Columns = {
    "path": [
        *("path", "file path", "file", "file name", "media file name", "media file path", "media file"),
        *_titles(["image", "img", "photo", "picture", "video", "clip"], ["path", "file", "file name", "", "name"]),
    ],
    "label": ["label", "class", "emotion", "expression", "choice", "behavior", "behaviour", "annotation", "sentiment"],
    "subject": _titles(_PEOPLE, ["", "id", "no", "number", "code", "name"]),
    "split": ["split", "usage", "partition"],
    "start": _titles(["start", "begin"], ["", "time"], _UNITS),
    "end": _titles(["end", "stop"], ["", "time"], _UNITS),
    "rater": _titles(["rater", "annotator", "coder", "observer", "labeler", "labeller"], ["", "id", "name"]),
    "fps": ["fps"],
}
REQUIRED = ("path", "label")
# Words in a title that suggest a role, and others that take the suggestion back.
_SIGNS = {
    "subject": "subj.*|sub|particip.*|persons?(id)?|people|speaker.*|act(or|ress).*|patient.*|identit.*|individual.*"
    "|user(id|name)?|child|student|volunteer|respondent|performer|proband|who|[ps]id|ppt?|vp",
    "split": "split.*|fold|partition|usage|train(ing)?|test|val(id|idation)?",
    "start": "start.*|begin.*|end|stop|onset|offset|from|to|times?(stamp|code)?|seconds?|frame|t0|t1",
}
_TRAITS = "age|sex|gender|race|ethnicity|group|rate|count|lead|reaction|response|day"
_IDS = "id|name|code"  # These are of people if rows share them, and else of the rows themselves.


def titles_for(given: str) -> Columns:
    """Each role's possible titles, after `--columns path=image,subject=`. An empty title means that none has it."""
    chosen = {}
    for part in filter(str.strip, re.split(r",(?=[^,=]*=)", given)):
        role, equals, title = (text.strip() for text in part.partition("="))
        if not equals or role.lower() not in TITLES or (role.lower() in REQUIRED and not title):
            raise UserError(
                f"--columns takes ROLE=TITLE pairs, such as path=image,label=choice; got {part!r}. "
                f"The roles are {', '.join(TITLES)}."
            )
        chosen[role.lower()] = [title] if title else []
    taken = {plain_title(title) for titles in chosen.values() for title in titles}
    return {
        role: chosen.get(role, [t for t in titles if plain_title(t) not in taken]) for role, titles in TITLES.items()
    }


def check_roles(sheet: Path, rows: Sequence[Row], titles: Columns, given: str) -> None:
    """Stop at a column that looks as if it should have a role that none has."""
    found, settled = rows[0].titles, {role for role in TITLES if len(titles[role]) < 2 and role != "fps"}

    def option(*pairs: str) -> str:
        return f"--columns {shlex.quote(','.join(filter(None, (given, *pairs))))}"

    for role in sorted(settled - found.keys()):
        if titles[role]:
            names = ", ".join(map(repr, [*found.values(), *rows[0].others]))
            raise UserError(f"{sheet} has no column {titles[role][0]!r}. Its columns are {names}.")
    if ("start" in found) != ("end" in found):
        has, lacks = ("start", "end") if "start" in found else ("end", "start")
        raise UserError(
            f"{sheet} has the column {found[has]!r}, and a segment also needs its {lacks}. Name that column with "
            f"{option(f'{lacks}=TITLE')}, or use whole files with {option(f'{has}=')}."
        )
    for role, title in product(_SIGNS, rows[0].others):
        if role not in {*found, *settled} and _looks_like(role, title, rows):
            what, pairs = ("time", ["start=TITLE", "end=TITLE"]) if role == "start" else (role, [f"{role}={title}"])
            raise UserError(
                f"The column {title!r} of {sheet} looks like a {what} column. If it is, add {option(*pairs)}. "
                f"If not, add {option(f'{role}=')}."
            )


def _looks_like(role: str, title: str, rows: Sequence[Row]) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).casefold())
    values = {folded(row.others[title]) for row in rows} - {""}
    if not values or any(re.fullmatch(_TRAITS, word) for word in words):
        return False
    if role == "split" and all(map(split_named, values)):
        return True
    if role == "subject" and re.fullmatch(_IDS, plain_title(title)):
        return len(values) < len({row.cells["path"] for row in rows if row.others[title]})
    return any(re.fullmatch(_SIGNS[role], word) for word in words)

"""The many ways in which people spell a class, a split or a subject."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from fer_tf.datasets.sample import Split

BASIC_SIX = ("anger", "disgust", "fear", "happiness", "sadness", "surprise")

_EXPRESSIONS = {
    "anger": ("anger", "angry"),
    "calm": ("calm",),
    "contempt": ("contempt", "contemptuous", "contepmt"),  # The misspellings are BAUM-1's.
    "disgust": ("disgust", "disgusted"),
    "fear": ("fear", "fearful"),
    "happiness": ("happiness", "happy"),
    "neutral": ("neutral",),
    "sadness": ("sadness", "sad", "sadnes"),
    "surprise": ("surprise", "surprised"),
}
_SPLITS: dict[Split, tuple[str, ...]] = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation", "dev", "publictest"),  # FER2013's name, as is privatetest.
    "test": ("test", "testing", "privatetest"),
}


def tidy(text: str) -> str:
    """Without stray or invisible spaces, and with accents composed, which macOS's file names are not."""
    return " ".join(re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", text)).split())


def folded(text: str) -> str:
    """One form for all spellings of a name. A spreadsheet turns 007 into 7 or 7.0, so these are one too."""
    text = unicodedata.normalize("NFKC", tidy(text)).casefold()
    number = re.fullmatch(r"0*(\d+)(\.0)?", text)
    return number[1] if number else text


def class_key(label: str) -> str:
    """One form for all spellings of a class."""
    return expression_named(label) or folded(_unpunctuated(label))


def _unpunctuated(label: str) -> str:
    """A full stop or a comma after a word is a slip. In "1." or ";)" it may be meant."""
    return re.sub(r"(?<=[^\W\d]) ?[.,;!]+$", "", tidy(label))


def expression_named(text: str) -> str | None:
    word = folded(_unpunctuated(text))
    return next((name for name, spellings in _EXPRESSIONS.items() if word in spellings), None)


def split_named(text: str) -> Split | None:
    word = folded(text)
    return next((name for name, spellings in _SPLITS.items() if word in spellings), None)


def class_names(labels: Iterable[str]) -> dict[str, str]:
    """The class of each label: an expression's standard name, or else the label's commonest spelling."""
    counts = Counter(labels)
    spellings: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        spellings.setdefault(class_key(label), expression_named(label) or _unpunctuated(label))
    return {label: spellings[class_key(label)] for label in counts}

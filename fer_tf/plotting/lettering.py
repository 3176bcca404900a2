"""Names in any script, for drawing: in an installed font that has their letters, or else in Latin ones."""

import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

FAMILY = "DejaVu Sans"  # It comes with Matplotlib.
UNASSIGNED = 0x0378  # Only a font of placeholder boxes has a glyph for this.


def legible(text: str) -> str:
    """The text, with each character that no font here has spelled in ASCII."""
    return "".join(each if _family(each) else _spelled(each) for each in unicodedata.normalize("NFC", text))


def style(*texts: str) -> dict[str, Any]:
    """Matplotlib's text properties for those texts, once they are made `legible`."""
    others = {_family(each) or FAMILY for text in texts for each in legible(text)} - {FAMILY}
    return {"family": [FAMILY, *sorted(others)], "parse_math": False}


@lru_cache(1024)
def ink(text: str, size: int) -> np.ndarray:
    """One line as a uint8 mask, 1.4 times `size` high. Pillow's own text would not join Arabic on every machine."""
    text, families = legible(text.replace("\n", " ")), style(text)["family"]
    bold = FontProperties(family=FAMILY, weight="bold", size=size)
    glyph = get_font(findfont(bold)).get_char_index
    font = bold if all(glyph(ord(each)) for each in text) else FontProperties(family=families, size=size)
    width = RendererAgg(1, 1, 72).get_text_width_height_descent(text, font, False)[0]
    canvas = RendererAgg(round(width + size / 2), round(1.4 * size), 72)
    canvas.draw_text(canvas.new_gc(), size / 4, 1.05 * size, text, font, 0)
    return np.array(canvas.buffer_rgba())[..., 3]


@cache
def _family(character: str) -> str | None:
    if character == "\n":
        return FAMILY
    upright = (font for font in fontManager.ttflist if font.style == "normal" and font.weight in (400, "normal"))
    for entry in sorted(upright, key=lambda font: (font.name != FAMILY, "Sans" not in font.name, font.name)):
        with suppress(OSError, RuntimeError):  # Matplotlib's list outlives the fonts in it.
            font = get_font(entry.fname)
            if font.get_char_index(ord(character)) and not font.get_char_index(UNASSIGNED):
                return entry.name
    return None


def _spelled(character: str) -> str:
    from anyascii import anyascii

    return anyascii(character) if character.isprintable() else ascii(character)[1:-1]

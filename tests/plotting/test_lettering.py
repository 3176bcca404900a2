import numpy as np
import pytest
from fontTools.ttLib import TTFont
from matplotlib.font_manager import findfont, fontManager

from fer_tf.inference.face import Face
from fer_tf.plotting import lettering
from fer_tf.plotting.pictures import gallery, png
from fer_tf.reporting import plots
from fer_tf.reporting.drawing import annotate, timeline

BLACK = np.zeros((200, 400, 3), np.uint8)
pytestmark = pytest.mark.filterwarnings("error:Glyph")


@pytest.fixture(autouse=True)
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(fontManager, "ttflist", [font for font in fontManager.ttflist if "mpl-data" in font.fname])
    yield
    lettering._family.cache_clear()
    lettering.ink.cache_clear()


def drawings(name):
    faces = [Face((10, 50, 90, 90), {name: 1.0}, n, n / 10, 0) for n in range(2)]
    figures = timeline(faces), plots.confusion([[1, 0]], [name]), gallery({name: [BLACK]}, [name])
    return [annotate(BLACK, faces).tobytes(), *map(png, figures)]


def test_without_a_font_a_name_is_drawn_in_latin_letters():
    assert drawings("행복") == drawings("HaengBog")


@pytest.mark.parametrize(
    ("name", "drawn"),
    [
        ("\u1112\u1161\u11ab", "Han"),
        ("快乐", "KuaiLe"),
        ("سعادة", "سعادة"),
        ("é $a$ гнев", "é $a$ гнев"),
        ("a\r", "a\\r"),
    ],
)
def test_only_letters_without_a_font_are_respelled(name, drawn):
    assert lettering.legible(name) == drawn and lettering.ink(name, 20).max() == 255


def test_an_installed_font_is_used(tmp_path):
    font = TTFont(findfont("DejaVu Sans"))
    for table in font["cmap"].tables:
        if table.isUnicode():
            table.cmap[ord("행")] = "Omega"
    for record in font["name"].names:
        record.string = record.toUnicode().replace("DejaVu", "Synthetic")
    font.save(tmp_path / "synthetic.ttf")
    fontManager.addfont(tmp_path / "synthetic.ttf")
    assert lettering.legible("행") == "행" and drawings("행")[1:] == drawings("Ω")[1:]

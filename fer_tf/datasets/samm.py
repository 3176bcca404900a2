"""SAMM: subject/clip/frame.jpg at 200 frames a second, labelled in a workbook."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from fer_tf.datasets.names import BASIC_SIX, expression_named, folded
from fer_tf.datasets.sample import Dataset, Sample, Skipped
from fer_tf.datasets.sheets import read_table, row_error
from fer_tf.datasets.sorting import file_stem, sort_out
from fer_tf.datasets.walk import find_files, find_workbook, source_of
from fer_tf.media import FrameFolder, is_image

OBTAIN = "SAMM is licensed: apply at http://www2.docm.mmu.ac.uk/STAFF/M.Yap/dataset.php."
LAYOUT = """\
  SAMM_Micro_FACS_Codes_v2.xlsx
  SAMM/006/006_1_2/006_05562.jpg"""
TERMS = "SAMM, Davison, Lansley, Costen, Tan and Yap 2018, under the licence agreed with its authors"
FPS = 200
CLIPS = 121  # Of 159; the rest are Contempt or Other.
WORKBOOK = r"(?!.*long).*(samm|facs).*\.xlsx"  # SAMM Long Videos is another release.
COLUMNS = {"clip": ["Filename"], "label": ["Estimated Emotion"]}


def read(folder: Path) -> Dataset:
    workbook = find_workbook(folder, WORKBOOK, "SAMM_Micro_FACS_Codes_v2.xlsx")
    samples, skipped = sort_out(_entries(folder, workbook), identity=file_stem)
    return Dataset("samm", TERMS, samples, skipped, starts_neutral=True, published={"all": CLIPS})


def _entries(folder: Path, workbook: Path) -> Iterator[Sample | Skipped]:
    # The frames on disk are the clip: the workbook's onset and offset columns have known errors.
    unlisted = defaultdict(list)
    for path in dict.fromkeys(frame.parent for frame in find_files(folder) if is_image(frame)):
        unlisted[_numbers(path.name)].append(path)
    labels: dict[tuple[str, ...], str] = {}
    for number, cells, *_ in read_table(workbook, COLUMNS, {}):
        clip, label = _numbers(cells["clip"]), expression_named(cells["label"]) or folded(cells["label"])
        if labels.setdefault(clip, label) != label:
            raise row_error(workbook, number, f"an earlier row calls {cells['clip']} {labels[clip]}. Delete one.")
        if clip not in unlisted:
            yield Skipped(f"{workbook.name}, row {number}", "there is no such folder of frames")
        for path in unlisted.pop(clip, []):
            if label in BASIC_SIX:
                yield Sample(source_of(path, folder), FrameFolder(path, FPS), label, clip[0].zfill(3))
            else:
                yield Skipped(source_of(path, folder), f"{label!r} is not one of the six basic expressions")
    for paths in unlisted.values():
        yield from (Skipped(source_of(path, folder), "no row in the workbook") for path in paths)


def _numbers(clip_name: str) -> tuple[str, ...]:
    """Subject, inducement and running number, however they are padded."""
    return tuple(map(folded, clip_name.split("_")))

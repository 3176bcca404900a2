"""Which faces are found: by group in FairFace, under hard conditions in the London set, and where there are none."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from benchmarks.detection import mtcnn
from benchmarks.measure import peer_process
from fer_tf.vision import detect_faces

COLUMNS = ["pictures", "count", "measure", "ours", "the mtcnn package"]
POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
DOG = (290, 40, 640, 560)  # The part of that photo which is without the girl.
UPRIGHT_DEGREES = 30

Finder = Callable[[np.ndarray], Any]  # From a picture to the [N, 5, 2] landmarks of its faces.


def rows(data: Path) -> Iterator[list[str]]:
    with peer_process() as peer:
        yield from compare(data, _ours, lambda rgb: peer(_package, rgb))


def compare(data: Path, *finders: Finder) -> Iterator[list[str]]:
    groups = defaultdict(list)
    with (data / "fairface" / "val.csv").open() as sheet:
        for row in csv.DictReader(sheet):
            rgb = np.array(_open(data / "fairface" / row["path"]))
            groups[row["race"]].append([len(find(rgb)) > 0 for find in finders])
    for group, found in sorted(groups.items()):
        yield _shares(f"FairFace, {group.replace('_', ' ')}", "a face is found", found)

    kinds = defaultdict(list)
    for path in sorted(data.glob("london/*/*.jpg")):
        for kind, (picture, degrees) in hard_kinds(_open(path)).items():
            kinds[kind].append([_one_upright(find(np.array(picture)), degrees) for find in finders])
    for kind, found in kinds.items():
        yield _shares(f"London, {kind}", "one face, the right way up", found)

    false = [[len(find(np.array(picture))) for find in finders] for picture in faceless(data)]
    yield ["no face: whole, turned, dimmed, cropped", str(len(false)), "false faces", *map(str, np.sum(false, 0))]


def hard_kinds(photo: Image.Image) -> dict[str, tuple[Image.Image, int]]:
    """Synthetic changes to a photo of one face, each with the degrees by which it is turned anticlockwise."""
    x, y, w, h = map(int, detect_faces(np.array(photo)).boxes[0])
    shade, masked = Image.new("L", photo.size), photo.copy()
    ImageDraw.Draw(shade).ellipse([x - 0.3 * w, y - 0.3 * h, x + 1.3 * w, y + 1.3 * h], fill=255)
    ImageDraw.Draw(masked).rounded_rectangle([x, y + 0.52 * h, x + w, y + 1.02 * h], w // 4, (170, 205, 230))
    close = photo.crop((x + 0.1 * w, y + 0.25 * h, x + 0.9 * w, y + 0.88 * h))
    turns = {"turned left": 90, "turned right": 270, "upside down": 180}
    return {
        "as taken": (photo, 0),
        "15% of the light": (_dimmed(photo, 0.15), 0),
        "backlit": (Image.composite(_dimmed(photo, 0.12), Image.new("RGB", photo.size, "white"), shade), 0),
        **{kind: (photo.rotate(degrees, expand=True), degrees) for kind, degrees in turns.items()},
        "close-up": (close.resize((640, 640 * close.height // close.width)), 0),
        "masked": (masked, 0),
    }


def faceless(data: Path) -> Iterator[Image.Image]:
    dog = _open(data / "photos" / "small_face_with_dog.jpg").crop(DOG)
    for photo in (*map(_open, sorted(data.glob("photos/noface_*"))), dog):
        yield from (photo.rotate(degrees, expand=True) for degrees in (0, 90, 180, 270))
        yield from (ImageOps.mirror(photo), _dimmed(photo, 0.15))
        for x, y in ((0, 0), (0.4, 0), (0, 0.4), (0.4, 0.4), (0.2, 0.2)):
            yield photo.crop(tuple(np.multiply([x, y, x + 0.6, y + 0.6], photo.size * 2)))


def _one_upright(faces: Any, degrees: int) -> bool:
    if len(faces) != 1:
        return False
    x, y = faces[0][3:].mean(0) - faces[0][:2].mean(0)  # From the eyes to the mouth.
    return abs((np.degrees(np.arctan2(x, y)) - degrees + 180) % 360 - 180) < UPRIGHT_DEGREES


def _shares(pictures: str, measure: str, found: list[list[bool]]) -> list[str]:
    return [pictures, str(len(found)), measure, *(f"{share:.1%}" for share in np.mean(found, 0))]


def _open(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB")


def _dimmed(photo: Image.Image, share: float) -> Image.Image:
    return photo.point(lambda level: int(level * share))


def _ours(rgb: np.ndarray) -> np.ndarray:
    return detect_faces(rgb).landmarks


def _package(rgb: np.ndarray) -> np.ndarray:
    """With its own defaults."""
    return np.array([[face["keypoints"][name] for name in POINTS] for face in mtcnn().detect_faces(rgb)])

"""A user's folder of class folders, with or without train, val and test above them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from fer_tf.datasets.bursts import are_frames
from fer_tf.datasets.names import expression_named, split_named
from fer_tf.datasets.sample import Sample, Skipped, Split
from fer_tf.datasets.walk import find_files, source_of
from fer_tf.errors import UserError
from fer_tf.media import FOLDER_FPS, FrameFolder, is_image, is_video


def entries(folder: Path) -> Iterator[Sample | Skipped]:
    files = []
    for path in find_files(folder):
        if is_image(path) or is_video(path):
            files.append(path)
        else:
            yield Skipped(source_of(path, folder), "not a photo or video of a known kind")
    yield from _level(folder, folder, files, None)


def _level(folder: Path, here: Path, files: list[Path], split: Split | None) -> Iterator[Sample | Skipped]:
    """What is under `here`, whose subfolders are splits, classes, or one folder left by unpacking."""
    children: dict[Path, list[Path]] = defaultdict(list)
    depth = len(here.parts)
    for path in files:
        if len(path.parts) == depth + 1:
            yield Skipped(source_of(path, folder), "not in a class folder")
        else:
            children[here / path.parts[depth]].append(path)
    splits = [child for child in children if split_named(child.name)]
    if splits and (others := [child for child in children if child not in splits]):
        raise UserError(
            f"{here} holds both a split ({splits[0].name}) and a folder that is none ({others[0].name}). "
            "Put every class folder under train, val or test, or none of them."
        )
    for child, inside in children.items():
        if splits:
            yield from _level(folder, child, inside, split or split_named(child.name))
        elif len(children) == 1 and _is_wrapper(child, inside):
            yield from _level(folder, child, inside, split)
        else:
            yield from _class(folder, child, inside, split)


def _is_wrapper(folder: Path, files: list[Path]) -> bool:
    return not expression_named(folder.name) and any(path.parent != folder for path in files)


def _class(folder: Path, home: Path, files: list[Path], split: Split | None) -> Iterator[Sample]:
    by_parent = defaultdict(list)
    for path in files:
        by_parent[path.parent].append(path)
    for parent, paths in by_parent.items():
        for name in parent.relative_to(home).parts:
            if split_named(name) or expression_named(name) not in (None, expression_named(home.name)):
                raise UserError(
                    f"{parent} would be read as class {home.name!r}, although {name!r} is in its path. "
                    "Arrange the folders as class/file or split/class/file, or list the files in a sheet "
                    "with the columns path, label and subject."
                )
        if parent != home and are_frames(paths):
            yield Sample(source_of(parent, folder), FrameFolder(parent, FOLDER_FPS), home.name, split=split)
        else:
            yield from (Sample(source_of(path, folder), path, home.name, split=split) for path in paths)

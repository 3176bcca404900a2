"""The files that a sheet's paths mean, even if they were written on another system."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from fer_tf.datasets.walk import find_files

# Label Studio's address of a file in local storage, or of an upload, whose name it gives a random prefix.
_SERVED = re.compile(r"(?:https?://[^/]+)?/data/(?:local-files/\?d=(?P<local>.+)|upload/(?:\d+/)?(?P<upload>[^/]+))")


class Locator:
    """Takes either slash, any letter case, and C:/study/a.mp4 or /home/ann/a.mp4 for a file that is now in `folder`."""

    def __init__(self, folder: Path, paths: Sequence[str]) -> None:
        self._folder = folder.absolute()
        self._listing = cache(_listing)
        paths = [_stored(path) for path in dict.fromkeys(paths)]
        foreign = [PureWindowsPath(path).parts for path in paths if _is_foreign(path)]
        # One cut for the whole sheet, so that a missing file is never mistaken for a namesake higher up.
        self._cut = max(
            range(1, max(map(len, foreign), default=0)),
            key=lambda cut: sum(self._follow(parts[cut:]) is not None for parts in foreign),
            default=0,
        )

    def find(self, path: str) -> Path | None:
        if (served := _SERVED.fullmatch(path)) and served["upload"] and not _exists(Path(path)):
            name = unquote(served["upload"])
            found = self._by_name.get(_as_uploaded(name)) or self._by_name.get(_as_uploaded(name.partition("-")[2]), [])
            return found[0] if len(found) == 1 else None
        if _is_foreign(path := _stored(path)):
            return self._follow(PureWindowsPath(path).parts[self._cut :])
        return self._follow(Path(path.replace("\\", "/")).parts)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in find_files(self._folder):
            files[_as_uploaded(path.name)].append(path)
        return files

    def _follow(self, names: Sequence[str]) -> Path | None:
        here = self._folder
        for name in names:
            if not _exists(here / name):
                alike = self._listing(here).get(_loosely(name), [])
                if len(alike) != 1:
                    return None
                name = alike[0]
            here /= name
        return here if names and _exists(here) else None


def _is_foreign(path: str) -> bool:
    elsewhere = path.startswith("/") and not _exists(Path(path).parent) and not _SERVED.fullmatch(path)
    return elsewhere or (os.name != "nt" and bool(PureWindowsPath(path).drive))


def _stored(path: str) -> str:
    served = _SERVED.fullmatch(path)
    return f"/storage/{unquote(served['local'])}" if served and served["local"] else path


def _as_uploaded(name: str) -> str:
    return re.sub(r"[^-\w.]", "", _loosely(name).replace(" ", "_"))


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  Path.exists raises for a cell too long to be a name.


def _listing(folder: Path) -> dict[str, list[str]]:
    names = defaultdict(list)
    for path in folder.glob("*"):
        names[_loosely(path.name)].append(path.name)
    return names


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()

"""The versions of what is stored. An older file opens through migrations, and a newer one is refused."""

from collections.abc import Callable, Mapping
from typing import Any

from fer_tf.errors import DamagedFile, UserError

Content = dict[str, Any]


class Format:
    """To change a format, append a function that takes the content of its last version to the next."""

    def __init__(self, *migrations: Callable[[Content], Content], key: str = "format") -> None:
        self.migrations, self.key = migrations, key

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def stamped(self, content: Mapping[str, Any]) -> Content:
        return {self.key: self.version, **content}

    def version_of(self, stored: Mapping[str, Any], origin: object) -> int:
        found = stored.get(self.key)
        if not str(found).isdecimal() or not int(str(found)):
            raise DamagedFile(f"{origin} is damaged: its {self.key} version is {found!r}, and should be 1 or more.")
        if (version := int(str(found))) > self.version:
            raise UserError(
                f"{origin} was made by a newer fer_tf: its {self.key} version is {version}, and this one reads up to "
                f"{self.version}. Upgrade fer_tf to use it."
            )
        return version

    def opened(self, stored: Mapping[str, Any], origin: object) -> Content:
        """The content as the current version has it, without the stamp."""
        content = {key: value for key, value in stored.items() if key != self.key}
        for migrate in self.migrations[self.version_of(stored, origin) - 1 :]:
            content = migrate(content)
        return content

"""One answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Face:
    box: tuple[int, int, int, int]  # x, y, width, height, in the picture as it is displayed.
    probabilities: dict[str, float]
    frame: int | None = None  # These three are None for a photo.
    time_s: float | None = None
    track: int | None = None  # The same for one person, until a cut or a second out of sight.

    @property
    def label(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]

"""One answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Face:
    box: tuple[int, int, int, int]  # x, y, width, height, in the picture as it is displayed.
    probabilities: dict[str, float]
    frame: int | None = None  # These three are None for a photo.
    time_s: float | None = None
    track: int | None = None  # The same for one person, until a second out of sight.
    yaw: float | None = None  # Degrees; positive when the nose points to the right of the upright face.
    roll: float | None = None  # Degrees; positive clockwise. Both are None for a cropped face.
    referenced: bool | None = None  # Whether a reference corrected these scores; None if none was given.

    @property
    def label(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]

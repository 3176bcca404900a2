"""A decoded video frame as a player shows it: upright, with square pixels, and in standard dynamic range."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc

from fer_tf.errors import UnreadableMedia

WHITE_NITS = 203  # Where HDR puts a white shirt (ITU-R BT.2408).
HLG_PEAK_NITS = 1000
KNEE = 0.7  # Light above this share of white is compressed, so that highlights keep their detail.
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)

# The top left of a display matrix: the stored pixel (x, y) is shown at (ax + cy, bx + dy).
Turn = tuple[int, int, int, int]


def layout_of(frame: av.VideoFrame) -> tuple[int, int, int | None]:
    """Cheap to ask of every frame, unlike the matrix itself."""
    try:
        return frame.width, frame.height, frame.rotation
    except ValueError:  # A matrix that is no rotation at all.
        return frame.width, frame.height, None


def turn_of(frame: av.VideoFrame) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return a, b, c, d


def displayed(frame: av.VideoFrame, aspect: float, turn: Turn) -> np.ndarray:
    width, (a, b, c, d) = round(frame.width * aspect), turn
    try:
        hdr = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
        rgb = _tone_mapped(frame, width) if hdr else frame.to_ndarray(format="rgb24", width=width)
    except (av.FFmpegError, ValueError) as error:
        raise UnreadableMedia(f"the video's size or colour format is damaged ({error})") from error
    rgb, across, down = (rgb.swapaxes(0, 1), c, b) if abs(b) > abs(a) else (rgb, a, d)
    return rgb[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


def _tone_mapped(frame: av.VideoFrame, width: int) -> np.ndarray:
    """FFmpeg's scaler can do this too, but takes seconds to set up and clips PQ's highlights."""
    light = _light_of_codes(frame.color_trc)[np.asarray(frame.to_ndarray(format="rgb48le", width=width), np.uint16)]
    if frame.color_trc == ColorTrc.ARIB_STD_B67:  # HLG holds the scene's light, to which a display adds contrast.
        light *= (HLG_PEAK_NITS / WHITE_NITS * (light @ BT2020_LUMA) ** 0.2)[..., None]
    if frame.color_primaries != ColorPrimaries.BT709:
        light = np.maximum(light @ BT2020_TO_BT709.T, 0)
    # One gain for all three channels keeps the hue.
    excess = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], KNEE)) - KNEE
    light *= ((KNEE + excess / (1 + excess / (1 - KNEE))) / (KNEE + excess))[..., None]
    return (255 * light ** (1 / 2.4) + 0.5).astype(np.uint8)


@cache
def _light_of_codes(transfer: int) -> np.ndarray:
    """For each 16-bit code, by ITU-R BT.2100: PQ's light as a share of white, or HLG's as a share of its peak."""
    code = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.SMPTE2084:
        root = code ** (1 / 78.84375)
        light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610) * 1e4 / WHITE_NITS
    else:
        light = np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return light.astype(np.float32)

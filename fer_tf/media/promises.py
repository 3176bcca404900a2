"""What a video file's header says of the whole file, and FFmpeg does not pass on."""

import re
import struct
from pathlib import Path
from typing import NamedTuple

from av.container import InputContainer
from av.video.stream import VideoStream

ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


class Promise(NamedTuple):
    end_s: float
    size: float | None = None  # In bytes.
    # The most bytes between two packets of a sound file, where the demuxer skips damage without an error.
    framing: int | None = None
    overhead: float = 0  # What a format that splits packets into pieces may add to that, as a share of a packet.


def promise_of(container: InputContainer, stream: VideoStream) -> Promise:
    """The end is the video's in AVI and MP4, and elsewhere that of the longest stream."""
    form, tick, end_s = container.format.name, float(stream.time_base or 0), (container.duration or 0) / 10**6
    if form.startswith("mov"):
        last = stream.index_entries[-1] if len(stream.index_entries) else None
        return Promise(((stream.start_time or 0) + (stream.duration or 0)) * tick, last and last.pos + last.size)
    path = Path(container.name)
    if not path.is_file():  # A pipe can be read only once.
        return Promise(0)
    with path.open("rb") as file:
        head = file.read(4096)
    if form == "avi":
        size = int.from_bytes(head[4:8], "little")  # From a gigabyte on, only of the first part.
        return Promise(stream.frames * tick or end_s, 8 + size if 0 < size < 10**9 else None, 256)
    if form == "flv":
        found = re.search(rb"filesize\0(.{8})", head, re.DOTALL)
        return Promise(end_s, (found and struct.unpack(">d", found[1])[0]) or None, 256)
    if form == "matroska,webm":
        found = re.search(rb"\x18\x53\x80\x67\x01(?!\xff)(.{7})", head, re.DOTALL)  # The segment, unless it is live.
        return Promise(end_s, found and found.end() + int.from_bytes(found[1]), 256)
    if form == "asf" and (found := re.search(re.escape(ASF_FILE_PROPERTIES) + b".{24}(.{56})", head, re.DOTALL)):
        size, _, _, play, _, preroll_ms, flags, packet_size = struct.unpack("<6Q2I", found[1])
        live = flags & 1
        return Promise(0 if live else play / 10**7 - preroll_ms / 1000, None if live else size, 2 * packet_size, 0.5)
    return Promise(end_s, framing={"mpeg": 16_384, "ogg": 65_536}.get(form), overhead=0.05)

"""Photos, videos and folders of frames, read as upright RGB frames with timestamps."""

from fer_tf.media.clips import FOLDER_FPS, FrameFolder, Media, digest, open_clip, read_frames, timing
from fer_tf.media.frame import Frame
from fer_tf.media.images import IMAGE_SUFFIXES, Photo, is_animation, is_image, read_image, to_rgb
from fer_tf.media.video import VIDEO_SUFFIXES, is_video, read_video, video_writer, write_video

__all__ = [
    "FOLDER_FPS",
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Frame",
    "FrameFolder",
    "Media",
    "Photo",
    "digest",
    "is_animation",
    "is_image",
    "is_video",
    "open_clip",
    "read_frames",
    "read_image",
    "read_video",
    "timing",
    "to_rgb",
    "video_writer",
    "write_video",
]

"""Photos, videos and folders of frames, read as upright RGB frames with timestamps."""

from fer_tf.media.clips import FOLDER_FPS, FrameFolder, Media, digest, open_clip, read_frames, read_segments, timing
from fer_tf.media.frame import Frame
from fer_tf.media.images import Photo, is_image, read_image, to_rgb
from fer_tf.media.segments import Segment
from fer_tf.media.video import is_video, read_video, video_writer, write_video

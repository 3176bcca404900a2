"""Draw the README's picture from matplotlib's public-domain portrait: python docs/picture.py"""

from pathlib import Path

import numpy as np
from PIL import Image

import fer_tf
from fer_tf.config import Preprocess
from fer_tf.datasets.demo import FPS, synthetic_clip
from fer_tf.media import Frame
from fer_tf.plotting.pictures import flow_picture, gallery, png, stretched
from fer_tf.reporting.drawing import annotate
from fer_tf.vision import normalize_lighting, tvl1_flow
from fer_tf.vision.clip import without_global_motion
from fer_tf.vision.follower import follower

clip = [np.asarray(Image.fromarray(rgb).resize((400, 400))) for rgb in synthetic_clip(0, "sadness")]
frames = [Frame(index / FPS, rgb.copy) for index, rgb in enumerate(clip)]
grey = follower(Preprocess(), False).whole_clip(frames).main_track().faces.numpy()[..., 0]
steps = {
    "a frame": clip[-1],
    "tracked and aligned": grey[-1],
    "lighting chain": stretched(normalize_lighting(grey[-1:])[0]),
    "TV-L1 flow": flow_picture(without_global_motion(tvl1_flow(grey[:1], grey[-1:]))[0].numpy(), longest=8),
    "the answer": annotate(clip[-1], fer_tf.load().predict(clip[-1])),
}
Path(__file__).with_suffix(".png").write_bytes(png(gallery({"": steps.values()}, list(steps), inches=2)))

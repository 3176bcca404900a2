"""Write this folder's fixtures. Run it in an empty folder, with the release that is to be pinned on PYTHONPATH."""

import json
import shutil
from itertools import product
from pathlib import Path

import fer_tf
from fer_tf import experiment
from fer_tf.config import merge
from fer_tf.datasets import demo
from fer_tf.media import write_video
from fer_tf.training import checkpoint

TINY = {
    "preset": "compact",
    "init_from": "none",
    "folds": 2,
    "validation_share": 0.25,
    "preprocess": {"size": 48},
    "train": {"epochs": 3, "batch_size": 2},
}
RUNS = {
    "two-stream": {"method": "two-stream", "two_stream": {"width": 0.01}},
    "four-channel": {
        "method": "four-channel",
        "channel": {"width": 1, "alpha": 20.0},
        "gan": {"width": 2, "blocks": 1, "epochs": 1, "batch_size": 4, "cycle_weight": 5.0},
    },
    # This release accepted settings that have no effect.
    "static": {"method": "static", "channel": {"width": 1}, "train": {"motion_lead": 2}, "gan": {"epochs": 3}},
    "interrupted": {"method": "static", "channel": {"width": 1}, "protocol": "kfold", "train": {"keep": "best"}},
}

Path("demo").mkdir()
rows = ["path,label,subject"]
for subject, label in product(range(4), ("neutral", "happiness", "surprise")):
    write_video(Path("demo", name := f"{subject}-{label}.mp4"), demo.synthetic_clip(subject, label), demo.FPS)
    rows.append(f"{name},{label},{subject}")
Path("demo/labels.csv").write_text("\n".join(rows) + "\n")

plans = {name: experiment.plan("demo/labels.csv", **merge(TINY, settings)) for name, settings in RUNS.items()}
scores = {}
for name, plan in plans.items():
    recognizer = fer_tf.load(experiment.train(plan, name, exports=None).folder)
    faces = {
        "photo": recognizer.predict(demo.portrait())[0],
        "clip": next(recognizer.predict_video("demo/0-surprise.mp4", per="clip")),
    }
    scores[name] = {kind: face.probabilities for kind, face in faces.items()}
Path("scores.json").write_text(json.dumps(scores, indent=1) + "\n")
shutil.rmtree("interrupted")  # Its scores above are those of an unbroken run.

save = checkpoint.save


def save_and_stop_in_the_last_fit(path, variables, progress):
    save(path, variables, progress)
    if "all" in path.parts and len(progress.history) == 2:
        raise KeyboardInterrupt


checkpoint.save = save_and_stop_in_the_last_fit
try:
    experiment.train(plans["interrupted"], "interrupted", exports=None)
except KeyboardInterrupt:
    for pattern in ("*/report.html", "*/.lock", "**/events.*"):  # Nothing reads them, and the last name the machine.
        for path in Path().glob(pattern):
            path.unlink()

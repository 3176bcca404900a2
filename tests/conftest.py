import os
from pathlib import Path

import pytest

import fer_tf

fer_tf.tune_process()  # As the commands do, which some tests run in this process.


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["FER_TF_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FER_TF_DATA"):
        pytest.skip("set FER_TF_DATA to run the tests on real faces")
    return Path(os.environ["FER_TF_DATA"]).resolve()


@pytest.fixture(scope="session")
def sheet(tmp_path_factory):
    """Twelve synthetic clips of four subjects, with a broken and a faceless clip among them."""
    import numpy as np
    import trees
    from tiny import face_clip

    def with_neutral(text):  # The four-channel method needs that class.
        return text.replace("disgust", "neutral")

    folder = tmp_path_factory.mktemp("data")
    path = Path(trees.build_sheet(folder, lambda subject, label: face_clip(subject, with_neutral(label)))[0])
    trees.write(path.parent / "clips" / "=broken.mp4", b"not a video")
    trees.write_mp4(path.parent / "clips" / "<b>blank.mp4", [np.full((64, 64, 3), 90, np.uint8)] * 5)
    lines = with_neutral(path.read_text()).splitlines()
    lines[3:3] = [f"clips/{name},happiness,p{n}" for n, name in enumerate(["=broken.mp4", "<b>blank.mp4"])]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def runs(sheet, tmp_path_factory):
    """`runs(method)` is a finished and exported tiny run on `sheet`, made on first use."""
    from functools import cache

    from tiny import LEAD, tiny_plan

    from fer_tf import experiment

    root = tmp_path_factory.mktemp("runs")

    @cache
    def run(method):
        settings = LEAD if method == "lead" else {"method": method}
        plan = tiny_plan(sheet, **settings, preprocess={"lighting": method in ("two-stream", "four-channel")})
        return experiment.train(plan, root / method, root / "saved_models")

    return run

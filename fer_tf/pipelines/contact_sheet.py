"""What the preprocessing has made of a few samples."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from fer_tf.config import Config
from fer_tf.pipelines.batches import clips_of
from fer_tf.pipelines.items import Prepared, spread
from fer_tf.plotting.pictures import flow_picture, gallery

SHEET_FLOWS = 4


def contact_sheet(items: Sequence[Prepared], config: Config) -> Figure:
    chosen = spread(items)
    rows: dict[str, list[np.ndarray]] = {}
    for clip in clips_of(chosen, config).as_numpy_iterator():
        last = len(clip["face"]) - 1
        start = max(last - SHEET_FLOWS, 0) // 2
        column = {"first crop": clip["face"][0], "last crop": clip["face"][last], "middle crop": clip["face"][start]}
        if "lit" in clip:
            column["lighting"] = clip["lit"][start]
        for step in range(SHEET_FLOWS * ("flow" in clip)):
            column[f"flow {step + 1}"] = flow_picture(clip["flow"][min(start + step, last)], longest=48)
        for name, picture in column.items():
            rows.setdefault(name, []).append(picture)
    return gallery(rows, [item.sample.label for item in chosen])

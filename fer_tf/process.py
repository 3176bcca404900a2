"""Settings of the whole process. The commands make them; a Python program decides for itself."""

import ctypes
import gc
import os
import platform


def tune_process() -> None:
    """Give this process the speed of the commands. Call it first: it imports TensorFlow, which reads these once."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # It halves training time on older processors too.
    os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "1")  # Else the tracker gets no threads of its own.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if platform.libc_ver()[0] == "glibc":  # It would give each batch's buffers back, and every page would fault again.
        trim_threshold, top_pad, mmap_threshold, arena_max = -1, -2, -3, -8  # As malloc.h numbers them.
        for option, megabytes in ((trim_threshold, 512), (top_pad, 64), (mmap_threshold, 32)):
            ctypes.CDLL(None).mallopt(option, megabytes * 2**20)
        ctypes.CDLL(None).mallopt(arena_max, os.cpu_count())  # Each keeps that much, and there would be one a thread.
    import tensorflow  # noqa: F401

    gc.freeze()  # Its objects live as long as the process, and searching them for garbage takes a second.

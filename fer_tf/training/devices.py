"""Which devices train, and why a GPU is not among them. TensorFlow tells that only in its start-up noise."""

import ctypes
import os
import sys

import tensorflow as tf


def describe_devices() -> str:
    if gpus := tf.config.get_visible_devices("GPU"):
        names = (tf.config.experimental.get_device_details(gpu).get("device_name", gpu.name) for gpu in gpus)
        return f"Training runs on {len(gpus)} GPU{'s' * (len(gpus) > 1)}: {', '.join(names)}."
    return f"Training runs on the CPU, because {_why_no_gpu()}."


def _why_no_gpu() -> str:
    if tf.config.list_physical_devices("GPU"):
        return "this program has hidden the GPUs"
    if (shown := os.environ.get("CUDA_VISIBLE_DEVICES")) in ("", "-1"):
        return f"CUDA_VISIBLE_DEVICES={shown} hides every GPU"
    if sys.platform != "linux" or not tf.test.is_built_with_cuda():
        return "this build of TensorFlow has no GPU support, which needs Linux or WSL2"
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "there is no NVIDIA driver (libcuda.so.1)"
    if failure := driver.cuInit(0):
        words = ctypes.c_char_p()
        driver.cuGetErrorString(failure, ctypes.byref(words))
        return f"the NVIDIA driver fails with error {failure}: {(words.value or b'unknown').decode()}. See nvidia-smi"
    return "TensorFlow cannot use the GPU that the driver has. Install its CUDA libraries: pip install '.[gpu]'"

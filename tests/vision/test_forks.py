import sys

import pytest
from tiny import python

PROGRAM = """
import multiprocessing
import numpy as np
import fer_tf
import tensorflow as tf

def in_fork(call):
    def child():
        try:
            call()
            print("worked", flush=True)
        except fer_tf.errors.UserError as error:
            print("refused" if '"spawn"' in str(error) else error, flush=True)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    process.kill()

photo = np.zeros((48, 48, 3), np.uint8)
in_fork(lambda: fer_tf.load().predict(photo, cropped=True))
tf.constant(1) + 1
in_fork(fer_tf.load)  # The parent has run TensorFlow, but none of our code.
recognizer = fer_tf.load()
in_fork(fer_tf.load)
in_fork(lambda: recognizer.predict(photo))
in_fork(lambda: recognizer.predict_video("a.mp4"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_fork_works_before_tensorflow_has_run_and_is_refused_after():
    done = python("-c", PROGRAM, TF_NUM_INTEROP_THREADS="1", TF_NUM_INTRAOP_THREADS="1")
    assert done.stdout.split() == ["worked"] + ["refused"] * 4, done.stderr

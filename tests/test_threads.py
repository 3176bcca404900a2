import threading

import pytest

from fer_tf.threads import read_ahead


def test_an_error_comes_after_the_items_before_it():
    seen = []
    with pytest.raises(ZeroDivisionError):
        for item in read_ahead((6 // n for n in (3, 2, 1, 0, 6)), 8):
            seen.append(item)
    assert seen == [2, 3, 6]


def test_stopping_early_reads_little_more_and_leaves_no_thread():
    source, threads = iter(range(100)), set(threading.enumerate())
    stream = read_ahead(source, 3)
    assert next(stream) == 0
    stream.close()
    assert next(source) <= 4 and set(threading.enumerate()) <= threads

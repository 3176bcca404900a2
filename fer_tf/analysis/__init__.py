"""From recordings to who showed what, and when.

`observing` tracks and scores a recording into `footage`, `people` joins its tracks, and `findings` steadies their
scores. `work` keeps what is done, `study` has the tables, `page` the report, and `run` leads.
"""

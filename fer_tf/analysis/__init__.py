"""From recordings to who showed what, and when.

`footage` tracks and scores a recording, `people` joins its tracks, and `findings` steadies each person's scores.
`work` keeps what is done, `study` has the tables, `page` the report, and `run` leads.
"""

"""Which column is which, segments, raters, and what annotation tools export."""

import json
import re
import shlex

import numpy as np
import pytest
import trees

from fer_tf.datasets import open_dataset
from fer_tf.datasets.raters import agreement_of
from fer_tf.errors import UserError


@pytest.fixture
def read(tmp_path):
    for name in ("a.mp4", "b.mp4", "photos/my face.jpg", "photos/2.jpg"):
        trees.write(tmp_path / name)

    def read(text, columns="", name="study.csv"):
        (tmp_path / name).write_text(text)
        return open_dataset(str(tmp_path / name), columns=columns)

    return read


def told(dataset):
    return [(sample.source, sample.label, sample.subject) for sample in dataset.samples]


@pytest.mark.parametrize("title", ["person_id", "speaker", "subj", "ParticipantID", "Subject No."])
def test_a_subject_column_is_used_and_named(read, title):
    dataset = read(f"video,label,{title},site\na.mp4,happy.,1,x\nb.mp4,Bored!,2,y")
    assert told(dataset) == [("a.mp4", "happiness", "1"), ("b.mp4", "Bored", "2")]
    assert f"'{title}' is the subject" in dataset.notes[0] and "not use: 'site'" in dataset.notes[1]


def test_fer2013s_usage_is_a_split(read):
    dataset = read("image,emotion,Usage\na.mp4,sad,Training\nb.mp4,sad,PublicTest")
    assert [sample.split for sample in dataset.samples] == ["train", "test"]


@pytest.mark.parametrize(
    ("title", "cells", "role"),
    [
        ("child_nr", "12", "subject"),
        ("ID", "11", "subject"),
        ("part", ["train", "dev"], "split"),
        ("pid", "12", "subject"),
    ],
)
def test_a_doubtful_column_stops_the_run_and_either_remedy_works(read, title, cells, role):
    text = f"path,label,{title}\na.mp4,sad,{cells[0]}\nb.mp4,sad,{cells[1]}"
    with pytest.raises(UserError, match=f"'{title}' .* looks like a {role}") as refusal:
        read(text)
    used, unused = (shlex.split(each)[0] for each in re.findall(r"--columns (\S+)\.", str(refusal.value)))
    assert getattr(read(text, used).samples[0], role) and not getattr(read(text, unused).samples[0], role)


@pytest.mark.parametrize("title", ["id", "participant_age", "lead_time", "reaction time", "gender"])
def test_a_harmless_column_raises_no_doubt(read, title):
    assert len(read(f"path,label,{title}\na.mp4,sad,1\nb.mp4,sad,2").samples) == 2


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("pic,mood\na.mp4,sad", "", "It has 'pic', 'mood'.*--columns path=TITLE"),
        ("path,label\na.mp4,sad", "subject=who", "no column 'who'. Its columns are 'path', 'label'"),
        ("path,label\na.mp4,sad", "file=path", "The roles are path, label"),
        ("path,label,onset,offset\na.mp4,sad,1,2", "", "'onset' .* looks like a time column"),
        ("path,label,start_frame,end_frame\na.mp4,sad,1,2", "", "'start_frame' .* looks like a time column"),
        ("path,label,start,duration\na.mp4,sad,1,2", "", "also needs its end"),
        ("path,label,start,end\na.mp4,sad,3,2", "", "row 2: it ends at 2 s, before"),
        ("path,label,start,end\na.mp4,sad,1,", "", "row 2: the end ''"),
        ("path,label,start,end\na.mp4,sad,0:00:01:12,9", "", "row 2: the start '0:00:01:12'"),
        ("path;label;start;end\na.mp4;sad;1,200;1,300", "", "could be 1.200 or 1200"),
        ("path,label\na.mp4,sad\na.mp4,happy", "", "--columns rater=TITLE"),
        ("path,label,rater\na.mp4,sad,A\na.mp4,happy,a", "", "row 3: row 2 lists a.mp4 with another label"),
        ("path,label,rater,subject\na.mp4,sad,A,1\na.mp4,sad,B,2", "", "row 3: .* another subject"),
    ],
)
def test_doubt_gets_a_message(read, text, columns, message):
    with pytest.raises(UserError, match=message):
        read(text, columns)


def test_columns_can_give_a_known_title_another_role(read):
    dataset = read('"a, b",class,subject\na.mp4,7b,sad', "path=a, b,label=subject,subject=class")
    assert told(dataset) == [("a.mp4", "sadness", "7b")]


@pytest.mark.parametrize(
    ("titles", "times"),
    [
        ("start;end", "61.5;3723"),
        ("Start (s);Stop (s)", "61,5;3723,000"),
        ("start;end", "1:01.5;1:02:03"),
        ("Begin Time - hh:mm:ss.ms;End Time - hh:mm:ss.ms", "00:01:01.500;01:02:03.000"),
        ("Begin Time - ss.msec;End Time - ss.msec", "61.5;3723.0"),
        ("Begin Time - msec;End Time - msec", "61500;3723000"),
        ("start_ms;end_ms", "61500;3723000"),
    ],
)
def test_times_in_every_form(read, titles, times):
    (sample,) = read(f"path;label;{titles}\na.mp4;sad;{times}").samples
    assert (sample.source, sample.media.start_s, sample.media.end_s) == ("a.mp4#t=61.5,3723", 61.5, 3723)


def test_a_segment_outside_its_video_is_listed(read, tmp_path):
    trees.write_mp4(tmp_path / "a.mp4", trees.noise(0, "a"), fps=1)
    dataset = read("path,label,start,end\na.mp4,sad,0,2\na.mp4,sad,100,200\nphotos/2.jpg,sad,0,1\nb.mp4,sad,,")
    assert [sample.source for sample in dataset.samples] == ["a.mp4#t=0,2", "b.mp4"]
    assert [entry.reason for entry in dataset.skipped][:2] == ["past the end of its video", "a photo has no segments"]


def test_boris_aggregated_events(read):
    header = "Observation id,Observation date,FPS (frame/s),Subject,Behavior,Behavior type,Start (s),Stop (s),"
    rows = ["happy,STATE,1.200,3.400,2.2", "blink,POINT,5.000,5.000,NA"]
    lines = (f"o1,2024-01-01 10:00:00,25.000,No focal subject,{row},/Users/ann/study/a.mp4" for row in rows)
    dataset = read("\n".join([f"{header}Duration (s),Media file name", *lines]))
    assert told(dataset) == [("a.mp4#t=1.2,3.4", "happiness", None)]
    assert dataset.skipped[0].reason == "a point in time, not a segment"
    assert list(dataset.samples[0].groups) == ["Observation id"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "face\tAnn\t00:00:01.200\t1.2\t00:00:03.400\t3.4\t00:00:02.200\t2.2\thappy\n"),
        ("a.txt", '"#file:///x/a.mp4 -- offset: 0"\n\nface\tAnn\t1200\t3400\t2200\thappy\n'),
        ("all.txt", "face\tAnn\t1.2\t3.4\thappy\ta.eaf\t/x/a.eaf\n"),
        (
            "a.txt",
            "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec\temotion\tperson\n1.2\t3.4\t2.2\thappy\tAnn",
        ),
    ],
)
def test_elans_tab_delimited_text(read, name, text):
    assert told(read(text, name=name)) == [("a.mp4#t=1.2,3.4", "happiness", "ann")]


def test_label_studios_three_exports_read_alike(read):
    images = ["/data/upload/3/8f3a2b1c-my_face.jpg", "/data/local-files/?d=store/photos/2.jpg"]
    answers = [(images[0], 1, "Happy"), (images[0], 2, "Sad"), (images[0], 3, "Happy"), (images[1], 1, "Sad")]
    flat = [
        {"image": image, "id": images.index(image), "annotator": who, "choice": label, "lead_time": 2.5}
        for image, who, label in answers
    ]

    def annotation(who, label):
        return {"completed_by": who, "result": [{"from_name": "choice", "value": {"choices": [label]}}]}

    tasks = [
        {"data": {"image": each}, "annotations": [annotation(*row[1:]) for row in answers if row[0] == each]}
        for each in images
    ]
    table = "\n".join(",".join(map(str, row)) for row in [flat[0], *(row.values() for row in flat)])
    for dataset in (read(table), *(read(json.dumps(each), name="export.json") for each in (flat, tasks))):
        assert told(dataset) == [("photos/my face.jpg", "happiness", None), ("photos/2.jpg", "sadness", None)]
        assert [sample.votes for sample in dataset.samples] == [{"happiness": 2 / 3, "sadness": 1 / 3}, None]
        assert "agree on 33.3%" in dataset.notes[-1] and not dataset.skipped
    with pytest.raises(UserError, match="not a JSON export"):
        read("[1]", name="other.json")


def test_alpha_is_one_less_the_ratio_of_disagreeing_pairs():
    for rng in map(np.random.default_rng, range(20)):
        answers = [list(rng.choice(list("abc"), rng.integers(1, 5))) for _ in range(12)]
        rated = [each for each in answers if len(each) > 1]
        pooled = np.concatenate(rated)
        observed = sum(np.not_equal.outer(each, each).sum() / (len(each) - 1) for each in rated)
        expected = np.not_equal.outer(pooled, pooled).sum() / (len(pooled) - 1)
        assert agreement_of(answers).alpha == pytest.approx(1 - observed / expected)
    assert agreement_of([["a", "a"]]).alpha is None and agreement_of([["a"]]) is None

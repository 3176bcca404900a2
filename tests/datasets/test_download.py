import io
import logging
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from fer_tf import __version__
from fer_tf.datasets import download, open_dataset
from fer_tf.datasets.download import download_ravdess
from fer_tf.errors import UserError


def archive(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        for name in names:
            packed.writestr(name, b"a clip")
    return content.getvalue()


class Publisher(BaseHTTPRequestHandler):
    """Actors 1 to 3, 12 and 13 are served, and each other one fails in its own way."""

    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.agent = self.headers["User-Agent"]
        actor = int(self.path.removeprefix("/Video_Speech_Actor_").removesuffix(".zip"))
        clip = f"01-01-03-01-01-01-{actor:02}.mp4"
        whole = archive(f"Actor_{actor:02}/{clip}")
        if actor == 4:
            self.send_error(404)
        elif actor == 5:
            self.server.finished.wait()
        else:
            body = {
                3: archive(f"../../{clip}", "../notes.txt"),
                7: b"<html>Down for maintenance</html>",
                8: whole.replace(b"a clip", b"a flip"),
                9: archive("README"),
            }.get(actor, whole)
            self.send_response(200)
            if actor in (10, 12):
                self.send_header("Transfer-Encoding", "chunked")
                body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
            elif actor not in (11, 13):
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:-10] if actor in (6, 10, 11) else body)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.finished = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


def files(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*"))


def test_names_the_terms_and_fetches_only_what_is_missing(tmp_path, server, caplog, capsys):
    download_ravdess(tmp_path / "new", [1], server.url)
    with caplog.at_level(logging.INFO):
        download_ravdess(tmp_path / "new", [2, 1, 2], server.url)
    assert server.requests == ["/Video_Speech_Actor_01.zip", "/Video_Speech_Actor_02.zip"]
    assert "CC BY-NC-SA 4.0" in caplog.text and "0.5 GB" in caplog.text
    assert server.agent == f"fer_tf/{__version__}"
    assert "Actor 02" not in capsys.readouterr().err
    samples = open_dataset("ravdess", tmp_path / "new").samples
    assert [(each.subject, each.media.read_bytes()) for each in samples] == [("01", b"a clip"), ("02", b"a clip")]


def test_a_terminal_gets_a_progress_bar(tmp_path, server, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    download_ravdess(tmp_path, [2], server.url)
    assert "Actor 02: 100%" in capsys.readouterr().err


def test_a_reply_may_come_in_chunks_or_without_a_length(tmp_path, server):
    download_ravdess(tmp_path, [12, 13], server.url)
    assert [path.read_bytes() for path in tmp_path.rglob("*.mp4")] == [b"a clip"] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("actor", [1, 13])
def test_a_full_disk_is_named_and_leaves_nothing(tmp_path, server, monkeypatch, actor):
    monkeypatch.setattr(download.tempfile, "TemporaryFile", lambda dir: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(UserError, match=r"No space left.*Make room"):
        download_ravdess(tmp_path, [actor], server.url)
    assert files(tmp_path) == []


def test_paths_in_the_archive_cannot_leave_the_folder(tmp_path, server):
    download_ravdess(tmp_path / "new", [3], server.url)
    assert files(tmp_path) == ["new", "new/Actor_03", "new/Actor_03/01-01-03-01-01-01-03.mp4"]


@pytest.mark.parametrize(
    ("actor", "cause"),
    [
        (4, "404"),
        (5, "timed out"),
        (6, "connection closed"),
        (7, "not a zip"),
        (8, "CRC"),
        (9, "no clips"),
        (10, "connection closed"),
        (11, "connection closed"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(tmp_path, server, monkeypatch, actor, cause):
    if cause == "timed out":
        monkeypatch.setattr(download, "TIMEOUT_S", 0.1)
    with pytest.raises(UserError, match=f"Actor_{actor:02}.zip.*{cause}"):
        download_ravdess(tmp_path, [actor], server.url)
    assert files(tmp_path) == []


def test_an_unknown_actor_is_refused_before_any_request(tmp_path, server):
    with pytest.raises(UserError, match="no actor 25"):
        download_ravdess(tmp_path, [1, 25], server.url)
    assert server.requests == []

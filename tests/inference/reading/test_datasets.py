"""Downloading the paper's tracks."""

import hashlib
import http.server
import threading
from functools import partial

import pytest

import haulout
from haulout import HauloutError
from haulout.inference.reading.files import datasets

CONTENT = b"made up"


@pytest.fixture
def mirror(tmp_path):
    """The address of a made-up file on a server of the test's own."""
    (tmp_path / "tracks.csv").write_bytes(CONTENT)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/tracks.csv"
        server.shutdown()


def test_a_download_with_the_wrong_hash_is_refused(tmp_path, mirror):
    with pytest.raises(HauloutError, match="does not match"):
        haulout.download_kerguelen(tmp_path / "kept", url=mirror)


def test_a_download_with_the_right_hash_is_kept(tmp_path, mirror, monkeypatch):
    monkeypatch.setattr(datasets, "SHA256", hashlib.sha256(CONTENT).hexdigest())
    assert haulout.download_kerguelen(tmp_path / "kept", url=mirror).read_bytes() == CONTENT


def test_the_hash_is_that_of_the_real_tracks(shared):
    real = (shared / "data/tracks/kerguelen_seals.csv").read_bytes()
    assert hashlib.sha256(real).hexdigest() == datasets.SHA256

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from glmkit import datasets
from glmkit.datasets import originals
from glmkit.datasets.originals import ORIGINALS, RemoteFile
from glmkit.errors import GlmkitError

CONTENT = b"x,y\r1,2\r3,4"  # Bare carriage returns, as in the real file.
TABLE = {"x": [1, 3], "y": [2, 4]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def cache(monkeypatch, tmp_path):
    """An empty cache, and "quality" redefined as a tiny file."""
    file = RemoteFile("owner/commit/quality.csv", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(ORIGINALS, "quality", replace(ORIGINALS["quality"], files=(file,)))
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.delenv("GLMKIT_DATA", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def silent_server(cache, monkeypatch):
    """Listens on loopback, and answers nothing."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.content = [], 200, CONTENT
        monkeypatch.setenv("GLMKIT_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def server(silent_server):
    threading.Thread(target=silent_server.serve_forever, args=(0.01,)).start()
    yield silent_server
    silent_server.shutdown()


def test_a_file_is_downloaded_once(server):
    first, second = datasets.load("quality"), datasets.load("quality")

    assert first.to_dict("list") == second.to_dict("list") == TABLE
    assert server.requests == ["/owner/commit/quality.csv"]
    assert first.attrs["simulated"] is False
    assert "Analytics Edge" in first.attrs["source"]


def test_a_damaged_cache_is_mended(server, cache):
    cache.mkdir()
    (cache / "quality.csv").write_bytes(CONTENT[:-1])
    assert datasets.load("quality").to_dict("list") == TABLE


def test_a_wrong_download_is_refused_and_not_kept(server, cache):
    server.content = b"x,y\r9,9"
    with pytest.raises(GlmkitError, match=r"SHA-256.*quality_simulated"):
        datasets.load("quality")
    assert list(cache.iterdir()) == []


def test_a_missing_download_names_the_remedies(server):
    server.status = 404
    with pytest.raises(GlmkitError, match=r"GLMKIT_DATA.*quality_simulated"):
        datasets.load("quality")


def test_a_silent_host_is_given_up_on(silent_server, monkeypatch):
    monkeypatch.setattr(originals, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(GlmkitError, match=r"Timeout.*quality_simulated"):
        datasets.load("quality")


@pytest.mark.parametrize("name", ORIGINALS)
def test_offline_the_error_names_a_stand_in_that_loads(name, cache):
    stand_in = ORIGINALS[name].stand_in
    with pytest.raises(GlmkitError, match=f"could not be downloaded.*'{stand_in}'"):
        datasets.load(name)
    assert datasets.load(stand_in).attrs["simulated"]


def test_the_users_folder_comes_first(server, tmp_path, monkeypatch):
    (tmp_path / "quality.csv").write_bytes(CONTENT)
    monkeypatch.setenv("GLMKIT_DATA", str(tmp_path))
    assert datasets.load("quality").to_dict("list") == TABLE
    assert server.requests == []


def test_a_file_that_the_folder_lacks_goes_to_the_cache(server, cache, tmp_path, monkeypatch):
    monkeypatch.setenv("GLMKIT_DATA", str(tmp_path))
    assert datasets.load("quality").to_dict("list") == TABLE
    assert list(tmp_path.iterdir()) == [cache]


def test_an_edited_file_in_the_folder_is_refused_and_left_alone(server, tmp_path, monkeypatch):
    path = tmp_path / "quality.csv"
    path.write_bytes(b"x,y\r9,9")
    monkeypatch.setenv("GLMKIT_DATA", str(tmp_path))
    with pytest.raises(GlmkitError, match=r"quality\.csv differs from the published file"):
        datasets.load("quality")
    assert path.read_bytes() == b"x,y\r9,9"


def test_a_file_given_for_the_folder_is_refused(server, tmp_path, monkeypatch):
    (tmp_path / "quality.csv").write_bytes(CONTENT)
    monkeypatch.setenv("GLMKIT_DATA", str(tmp_path / "quality.csv"))
    with pytest.raises(GlmkitError, match="must name a readable folder"):
        datasets.load("quality")


@pytest.mark.parametrize(("name", "rows"), [("quality", 131), ("exam", 100), ("birthweight", 189)])
def test_a_stand_in_has_its_originals_columns(original, name, rows):
    real, simulated = original(name), datasets.load(f"{name}_simulated")
    assert list(real.dtypes.items()) == list(simulated.dtypes.items())
    assert len(real) == len(simulated) == rows


@pytest.mark.parametrize(("name", "rows"), [("wine", 25), ("wine_test", 2)])
def test_simulated_wine_has_the_originals_columns_under_other_names(original, name, rows):
    assert len(original(name)) == rows
    assert list(original(name).dtypes) == list(datasets.load(f"{name}_simulated").dtypes)


def test_heatstroke_is_joined_with_day_first_dates(original):
    days = original("heatstroke")
    assert list(days["Prefecture"].value_counts()) == [600] * 47
    assert (days["Date"].dt.month == days["Month"]).all()
    assert (days["Date"].dt.day == days["Day"]).all()
    assert days[["HSAD", "Tempmax"]].notna().all(axis=None)

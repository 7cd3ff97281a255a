import json
import socket
from importlib import import_module

import pytest

from tests.conformance.cases import CASES, ROWS_FILE
from tests.conformance.scripts import SCRIPTS


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    """Any connection fails the test, even one whose error a task swallows."""
    tried = []

    def refuse(*address, **_):
        tried.append(address)
        pytest.fail(f"a task reached for the network: {address}")

    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.chdir(tmp_path)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    yield
    assert not tried


@pytest.fixture(params=CASES, ids=lambda case: case.task)
def case(request, offline, tmp_path, monkeypatch):
    import datasets

    case = request.param
    monkeypatch.setattr(
        datasets, "load_dataset", lambda *_, **__: datasets.Dataset.from_list(case.rows)
    )
    zerobench = import_module("inspect_evals.zerobench.zerobench")
    monkeypatch.setattr(zerobench, "INSPECT_EVALS_CACHE_PATH", tmp_path)
    (tmp_path / ROWS_FILE).write_text("\n".join(json.dumps(row, default=str) for row in case.rows))
    for name, script in {"old": case.reply, "new": case.reply, "helper": case.helper}.items():
        monkeypatch.setitem(SCRIPTS, name, script)
    return case

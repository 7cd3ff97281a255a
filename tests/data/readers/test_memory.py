"""Under a limit on memory, a command refuses or does without. It never dies."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tracemalloc

import pyarrow as pa
import pytest
from pyarrow import feather

import evalharness
from evalharness import InputError
from evalharness.data.readers import limits, read_table, source

ROWS = b"a,b\n" + b"1,2\n" * 2**12


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_an_archive_past_the_limit_is_refused_without_being_kept(tmp_path, monkeypatch, packer):
    monkeypatch.setattr(source, "KEPT_UNMEASURED", 2**10)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**26)
    assert source.inflated(packer.open(io.BytesIO(packer.compress(ROWS)))) == ROWS
    (path := tmp_path / "huge.csv.z").write_bytes(packer.compress(b"0" * 2**20) * 70)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="unpacks to more than"):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


def test_packed_feather_has_the_same_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    feather.write_feather(pa.table({"a": [0] * 5000}), path := tmp_path / "a.feather", "zstd")
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(path)


def test_a_table_that_does_not_fit_is_refused(tmp_path, monkeypatch):
    def exhausted(*_):
        raise pa.ArrowMemoryError

    feather.write_feather(pa.table({"a": [0]}), path := tmp_path / "a.feather")
    monkeypatch.setattr(pa.ipc, "open_file", exhausted)
    with pytest.raises(InputError, match="does not fit in the memory"):
        read_table(path)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_a_report_is_written_under_a_limit_on_address_space(tmp_path):
    run = evalharness.run("wine", learners=["tree"], test=True, jobs=1)
    limited = ["sh", "-c", 'ulimit -v 5000000; exec "$@"', "sh", sys.executable, "-m"]
    out = tmp_path / "report.html"
    subprocess.run([*limited, "evalharness", "report", run.id, "--out", out], check=True)
    assert "Not drawn" in out.read_text() and "<table" in out.read_text()
    assert evalharness.check_report(run.id, out).ok

"""Nothing sealed is shown, nothing is written or run, damage is announced and text stays text."""

import json
import re
import socket
from importlib import import_module
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import evalharness
from evalharness.store.predictions import read_predictions
from tests.viewer.support import CHEAP, Visitor, copied, learner_run, patients, rows, text

MARKUP = '<img src=x onerror="alert(1)">'
TASK = """
from pathlib import Path
import pandas as pd
from evalharness import Task, task

Path(__file__).with_name("ran").touch()

@task
def patients():
    return Task(data={data}, id="serial")
"""


def first_item(visitor, run):
    return visitor.page(f"/runs/{run.id}/items").select_one("tbody a")["href"]


def cells_on(page):
    return {name: value for name, value, *_ in rows(page, "features")}


def test_no_sealed_row_can_be_reached(sealed):
    visitor, address = Visitor(sealed.path.parent), f"/runs/{sealed.id}"
    stored = read_predictions(sealed).frame
    shown = "".join(visitor.get(f"{address}/items", page=n).text for n in range(1, 7))
    shown += visitor.get(f"{address}/items", csv="items").text
    assert set(re.findall(r"serial-\d+", shown)) == set(stored["id"])
    assert len(set(stored["id"])) == 300 - sealed.splits["test"]

    hidden = set(pd.read_parquet(sealed.path / "split.parquet")["item"]) - set(stored["item"])
    for split in ("validation", "test"):
        visitor.get(f"{address}/item", 404, split=split, item=f"{min(hidden):x}")
    for view in ("items", "model"):
        visitor.get(f"{address}/{view}", 404, split="test")
    visitor.get("/compare", 400, run=sealed.id, split="test")


@pytest.mark.slow
def test_features_are_shown_only_while_the_file_matches(visitor, tmp_path, log_dir):
    address = first_item(visitor, learner_run(tmp_path, log_dir))
    page, table = visitor.settled(address), patients()
    cells = cells_on(page)
    assert float(cells["dose"]) == table.set_index("serial")["dose"][cells["serial"]]
    assert cells["serial"] in text(page.select_one(".answer"))

    table.assign(dose=table.dose + 1).to_csv(tmp_path / "patients.csv", index=False)
    page = visitor.settled(address)
    assert "no longer matches" in text(page) and "dose" not in cells_on(page)
    (tmp_path / "patients.csv").unlink()
    assert "no longer there" in text(visitor.settled(address))


@pytest.mark.parametrize(("data", "shown"), [("{}", True), ("pd.read_csv({})", False)])
@pytest.mark.slow
def test_a_task_file_is_never_run(visitor, tmp_path, data, shown):
    patients().to_csv(tmp_path / "p.csv", index=False)
    (tmp_path / "own.py").write_text(TASK.format(data=data.format(repr(str(tmp_path / "p.csv")))))
    run = evalharness.run(tmp_path / "own.py", **CHEAP)
    (tmp_path / "ran").unlink()
    (tmp_path / "own.py").write_text((tmp_path / "own.py").read_text() + "\nraise SystemExit\n")
    page = visitor.settled(first_item(visitor, run))
    assert ("dose" in cells_on(page)) == shown
    assert (
        bool(rows(visitor.page(f"/runs/{run.id}/items", by="ward", value="east"), "items")) == shown
    )
    assert not (tmp_path / "ran").exists()


def test_looking_writes_nothing(visitor, gated, log_dir):
    run = copied(gated, log_dir)

    def files():
        return {path: path.stat().st_mtime_ns for path in (log_dir, *log_dir.rglob("*"))}

    before = files()
    for view in ("", "/model?by=dose", "/items", "/provenance"):
        visitor.get(f"/runs/{run.id}{view}")
    visitor.get("/compare", run=run.id, margin="0.1")
    visitor.settled(first_item(visitor, run))
    assert visitor.client.post("/").status_code == 405
    assert files() == before


def edit(file, change):
    file.write_text(json.dumps(json.loads(file.read_text()) | change))


@pytest.mark.parametrize("file", ["run.json", "predictions.parquet"])
def test_damage_is_said_first_and_voids_the_verdict(visitor, gated, log_dir, file):
    run = copied(gated, log_dir)
    assert visitor.page(f"/runs/{run.id}").select(".answer.good")
    if file == "run.json":
        edit(run.path / file, {"selection": "It is the best."})
        assert visitor.csv("/", "runs")["State"].tolist() == ["damaged"]
        visitor.get(f"/data/{run.data.fingerprint}", 404)
    else:
        (run.path / file).write_bytes(b"cut short")
    for view, status in (("", 200), ("/model", 200), ("/items", 400)):
        page = visitor.page(f"/runs/{run.id}{view}", status)
        assert text(page.main).startswith("This run is damaged") and file in text(page.main)
        assert not page.select(".answer.good")
    visitor.get("/compare", 400, run=run.id)


def test_an_unreadable_record_is_listed_beside_the_others(visitor, gated, log_dir):
    copied(gated, log_dir)
    (log_dir / "0-broken").mkdir()
    (log_dir / "0-broken/run.json").write_text("{")
    assert visitor.csv("/", "runs")["State"].tolist() == ["complete", "damaged"]
    assert "cannot be read" in text(visitor.page("/runs/0-broken", 400))


@pytest.mark.parametrize("cause", ["edited", "tested again", "another run looked"])
def test_a_stale_verdict_is_said_first(visitor, gated, log_dir, tmp_path, cause):
    run = copied(gated, log_dir)
    if cause == "edited":
        edit(run.path / "verdict.json", {"verdict": "fail"})
    elif cause == "tested again":
        kept = (run.path / "verdict.json").read_bytes()
        evalharness.test(run, all=True, jobs=1)
        (run.path / "verdict.json").write_bytes(kept)
    else:
        learner_run(tmp_path, log_dir, learners=["tree"], test=True)
    page = visitor.page(f"/runs/{run.id}")
    assert text(page.main).startswith("The stored verdict is stale")
    assert page.select(".answer.void")
    assert visitor.csv("/", "runs", verdict="stale")["Run"].tolist() == [run.id]


@pytest.mark.parametrize(("seconds", "listed"), [(60, "stale"), (0, "fail, unchecked")])
def test_the_list_never_vouches_for_an_edited_verdict(
    visitor, gated, log_dir, monkeypatch, seconds, listed
):
    monkeypatch.setattr(import_module("evalharness.viewer.pages.runs"), "_JUDGING_SECONDS", seconds)
    run = copied(gated, log_dir)
    assert visitor.csv("/", "runs")["Verdict"].tolist() == [
        "pass" if seconds else "pass, unchecked"
    ]
    edit(run.path / "verdict.json", {"verdict": "fail"})
    assert visitor.csv("/", "runs")["Verdict"].tolist() == [listed]


@pytest.mark.slow
def test_a_verdict_that_needs_the_data_is_not_called_checked(visitor, tmp_path, log_dir):
    run = learner_run(tmp_path, log_dir, test=True)
    rule = 'rules = [{ metric = "accuracy", at_least = 0.3, by = "dose" }]'
    (tmp_path / "policy.toml").write_text(rule)
    evalharness.gate(run, tmp_path / "policy.toml")
    page = visitor.page(f"/runs/{run.id}")
    assert "shown as stored" in text(page) and not page.select(".alarm")


def test_labels_and_names_stay_text(visitor):
    labels = [MARKUP, "=1+1 & a/b?"]
    table = pd.DataFrame({"id": [f"{MARKUP}{n}" for n in range(8)], "target": labels * 4})
    table[f"{MARKUP} site"] = MARKUP
    models = {MARKUP: table.assign(prediction=labels[0]), "b": table.assign(prediction=labels * 4)}
    run = evalharness.score(models, name=MARKUP)
    views = [f"/runs/{run.id}{view}" for view in ("", "/model", "/items", "/provenance")]
    views += [
        "/",
        f"/data/{run.data.fingerprint}",
        f"/compare?run={run.id}",
        first_item(visitor, run),
    ]
    for address in views:
        page = visitor.page(address)
        assert MARKUP in text(page) and not page.select("[onerror]")
        for chart in page.select("picture img"):
            assert not BeautifulSoup(visitor.get(chart["src"]).text, "html.parser").select("img")
    cell = visitor.page(views[1]).select(".matrix a")[-1]
    assert len(rows(visitor.page(cell["href"]), "items")) == 4
    assert '"=1+1' not in visitor.get(views[1], csv="confusion").text
    assert not visitor.page("/", q=f'">{MARKUP}').select("[onerror]")


def test_only_this_host_and_these_runs_are_served(visitor, gated, log_dir):
    run = copied(gated, log_dir)
    assert visitor.client.get("/", headers={"Host": "elsewhere.test"}).status_code == 400
    assert "default-src 'none'" in visitor.get("/").headers["Content-Security-Policy"]
    for address in ("/runs/%2E%2E", f"/runs/{run.id}/run.json", "/ledger.sqlite", "/static/x"):
        visitor.get(address, 404)
    visitor.get("/compare", 404, run=str(gated.path))


@pytest.mark.parametrize(
    "query", ["margin=-1", "margin=nan", "margin=5", "metric=luck", "baseline=nobody", "csv=x"]
)
def test_a_mistaken_address_gets_a_sentence(visitor, query):
    table = pd.DataFrame({"id": range(4), "target": list("abab"), "prediction": list("abba")})
    run = evalharness.score({"old": table, "new": table})
    reply = visitor.client.get(f"/compare?run={run.id}&{query}")
    is_beside_its_field = 'id="margin-mistake"' in reply.text
    assert is_beside_its_field if query.startswith("margin") else reply.status_code in (400, 404)
    assert "Error" not in reply.text


def test_the_server_answers_on_loopback_and_refuses_a_taken_port(cli):
    with evalharness.view(port=0) as viewer:
        assert b"No runs yet" in build_opener(ProxyHandler({})).open(viewer.url).read()
        port = int(re.fullmatch(r"http://127\.0\.0\.1:(\d+)/", viewer.url)[1])
        result = cli("view", "--port", port)
        assert result.exit_code == 2 and "--port" in result.output
    socket.create_server(("127.0.0.1", port)).close()

"""A finished release: signed, reported, packed and viewed."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from starlette.testclient import TestClient

import evalharness
from evalharness import InputError
from evalharness.releases import packing
from evalharness.viewer.app import create_app


@pytest.fixture
def passed(project):
    return evalharness.release(project.write(project.task("a", 180), project.task("<b>", 190)))


@pytest.fixture
def key(tmp_path):
    return evalharness.generate_key(tmp_path / "key")


def repacked(pack, change):
    with zipfile.ZipFile(pack) as old:
        files = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(pack, "w") as new:
        for name, content in change(files).items():
            new.writestr(name, content)


def page(log_dir, path):
    return TestClient(create_app(log_dir), base_url="http://127.0.0.1").get(path).text


def test_a_packed_release_verifies_alone_and_shows_any_change(passed, key, tmp_path, log_dir):
    evalharness.sign(passed.release, key=key.with_suffix(""))
    pack = evalharness.pack(passed.release, tmp_path / "r.zip")
    shutil.rmtree(log_dir)
    found = evalharness.verify(pack, key=key)
    assert (found.ok, found.signed) == (True, True)
    one, two = (task.run for task in passed.tasks)
    verdict = f"{passed.release}/verdict.json"
    changes = [
        lambda files: {name: one for name, one in files.items() if not name.startswith(two)},
        lambda files: {n: files[n.replace(two, one)] for n in files},
        lambda files: files | {f"{two}/predictions.parquet": files[f"{one}/predictions.parquet"]},
        lambda files: files | {verdict: files[verdict].replace(b'"value": 0.1', b'"value": 0.2')},
        lambda files: {n: one.replace(b"by = 0.05", b"by = 0.06") for n, one in files.items()},
    ]
    for change in changes:
        copy = shutil.copy(pack, tmp_path / "copy.zip")
        repacked(copy, change)
        assert not evalharness.verify(copy).ok


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "/a/out.txt", "ledger.sqlite"])
def test_a_pack_unpacks_nowhere_else(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "r.zip", "w") as pack:
        pack.writestr(name, "text")
    with pytest.raises(InputError, match="would not write"):
        evalharness.verify(tmp_path / "r.zip")


def test_a_pack_past_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MOST_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "r.zip", "w", zipfile.ZIP_DEFLATED) as pack:
        pack.writestr("a/zeros", bytes(1001))
    with pytest.raises(InputError, match="would unpack to more"):
        evalharness.verify(tmp_path / "r.zip")


def test_a_verdict_edited_to_pass_is_caught(project, log_dir):
    failed = evalharness.release(project.write(project.task("a", 180), project.task("b", 100)))
    path = log_dir / failed.release / "verdict.json"
    for tasks in (
        failed.tasks,
        failed.tasks[:1],
        [failed.tasks[0].model_copy(update={"name": n}) for n in "ab"],
    ):
        path.write_text(
            failed.model_copy(update={"verdict": "pass", "tasks": tasks}).model_dump_json()
        )
        assert not evalharness.verify(failed.release).ok


def test_gating_one_of_its_runs_again_changes_nothing(passed, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(passed.tasks[0].policy.text.replace("not_worse_by = 0.05", "at_least = 0.99"))
    assert evalharness.gate(passed.tasks[0].run, policy).verdict == "fail"
    assert evalharness.verify(passed.release).ok
    with pytest.raises(InputError, match="whose file is locked"):
        evalharness.gate(passed.release, policy)


@pytest.mark.slow
def test_a_later_look_ends_the_pass_everywhere(passed, project, key, cli, log_dir, tmp_path):
    assert "Stale" not in page(log_dir, f"/releases/{passed.release}")
    project.answers("a", 195)
    evalharness.score(project.folder / "a.csv", models=["old", "new"])
    assert cli("show", passed.release, "--json").json["verdict"] == "stale"
    assert cli("list", "releases", "--json").json["releases"][0]["verdict"] == "stale"
    assert "Stale verdict" in page(log_dir, f"/releases/{passed.release}")
    assert cli("verify", passed.release).exit_code == 4
    assert cli("sign", passed.release, "--key", key.with_suffix("")).exit_code != 0
    assert cli("report", passed.release, "--out", tmp_path / "r.md").exit_code == 4
    assert cli("pack", passed.release, "--out", tmp_path / "r.zip").exit_code != 0
    assert cli("gate", passed.release).exit_code == 4


@pytest.mark.slow
def test_every_format_covers_every_task(passed, tmp_path):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    texts = {}
    for name in ("html", "md", "model-card", "cyclonedx", "eee"):
        path = evalharness.report(passed.release, tmp_path / name, name)
        texts[name] = path.read_text()
        assert evalharness.check_report(passed.release, path).ok
        path.write_text(texts[name].replace("PASS", "FAIL"))
        assert not evalharness.check_report(passed.release, path).ok
    assert "<b>" not in texts["html"]
    assert texts["html"].index("Rules against their bounds") < texts["html"].index("Task: a")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(texts["cyclonedx"]) is None
    card = yaml.safe_load(texts["model-card"].split("---\n")[1])["model-index"][0]
    figures = [{one["type"]: one["value"] for one in task["metrics"]} for task in card["results"]]
    assert [one["accuracy"] for one in figures] == [180 / 200, 190 / 200]
    results = json.loads(texts["eee"])["evaluation_results"]
    assert [
        one["score_details"]["score"]
        for one in results
        if one["metric_config"]["metric_id"] == "accuracy"
    ] == [180 / 200, 190 / 200]


@pytest.mark.slow
def test_the_viewer_shows_a_figure_over_releases(passed, project, log_dir):
    project.answers("c", 170)
    task = project.task("a").replace("a.csv", "c.csv")
    later = evalharness.release(
        project.write(task, top=project.file.read_text().split("[[")[0].replace("2", "3"))
    )
    assert "churn 3" in page(log_dir, "/releases")
    moved = page(log_dir, f"/releases/{later.release}?csv=moves-1").splitlines()[1:]
    assert [line.split(",")[0] for line in moved] == ['"churn 2"', '"churn 3"']
    assert [float(line.split(",")[2]) for line in moved] == pytest.approx([20 / 200, 10 / 200])
    assert "<b>" not in page(log_dir, f"/releases/{passed.release}")


def test_show_and_list_load_no_heavy_library(passed):
    code = (
        "import sys; from evalharness.cli import app\n"
        "for words in (['show', 'latest'], ['list']): app(words, standalone_mode=False)\n"
        "assert not {'pandas', 'scipy', 'sklearn', 'inspect_ai'} & set(sys.modules)"
    )
    assert b"PASS" in subprocess.check_output([sys.executable, "-c", code])

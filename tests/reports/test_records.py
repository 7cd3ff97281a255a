"""What the formats for machines hold. test_every_kind.py validates them."""

import json

import pytest

from tests.reports.samples import HOSTILE


def test_the_hub_reads_the_model_card(gated, written):
    from huggingface_hub import ModelCard

    card = ModelCard(written(gated, "model-card"))
    stored = gated.model("tree").metrics["test"]
    results = card.data.eval_results
    assert card.data.model_name == "tree"
    assert {one.metric_type: one.metric_value for one in results} == {
        name: found.value for name, found in stored.items()
    }
    assert {(one.task_type, one.dataset_split, one.verified) for one in results} == {
        ("tabular-classification", "test", None)
    }
    assert str(stored["accuracy"]) in card.text and "{{" not in card.text


def test_cyclonedx_holds_each_figure_with_its_interval_and_slice(gated, written):
    subject, _ = json.loads(written(gated, "cyclonedx"))["components"]
    assert subject["type"] == "machine-learning-model"
    assert subject["hashes"][0]["content"] == gated.files[gated.model("tree").file]
    metrics = subject["modelCard"]["quantitativeAnalysis"]["performanceMetrics"]
    found = {(one["type"], one["slice"]): one for one in metrics}
    for name, stored in gated.model("tree").metrics["test"].items():
        one = found[name, "test"]
        assert list(map(float, [one["value"], *one["confidenceInterval"].values()])) == (
            pytest.approx([stored.value, stored.low, stored.high])
        )
    assert ("macro_f1", f"test, colour = {HOSTILE[2]}") in found


def test_eee_describes_the_model_that_is_named(gated, written, tmp_path):
    (tmp_path / "about.toml").write_text('organisation = "A lab"\ndeveloper = "lab"')
    record = json.loads(written(gated, "eee", model="dummy", about=tmp_path / "about.toml"))
    assert record["model_info"]["id"] == "lab/dummy"
    assert record["source_metadata"]["source_organization_name"] == "A lab"
    results = {one["metric_config"]["metric_id"]: one for one in record["evaluation_results"]}
    stored = gated.model("dummy").metrics["test"]
    assert results["accuracy"]["score_details"]["score"] == stored["accuracy"].value
    assert results["log_loss"]["metric_config"]["lower_is_better"]
    assert stored["precision"].value is None and "precision" not in results

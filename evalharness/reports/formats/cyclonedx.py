"""A CycloneDX 1.6 bill of materials, with a component and a model card for each model."""

import uuid
from collections.abc import Iterator
from typing import Any

from evalharness.core import ALPHA, Estimate
from evalharness.core.run import ModelResult
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats import records
from evalharness.reports.formats.registry import report_format
from evalharness.reports.sections.summary import untested


@report_format("cyclonedx", ".cdx.json", about={"purpose"})
def cyclonedx(dossier: Dossier) -> str:
    run, stamp, subject = dossier.run, dossier.stamp, dossier.subject
    others = [one for one in dossier.account.models if one.metrics and one.name != subject.name]
    models = [subject, *others] if stamp.model is None else [subject]
    tool = {"type": "application", "name": "evalharness"}
    bill = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_OID, stamp.token).urn,
        "version": 1,
        "components": [_component(dossier, model, n) for n, model in enumerate(models, 1)],
        "metadata": {
            "timestamp": run.created.isoformat(timespec="seconds"),
            "tools": {"components": [tool | {"version": run.provenance.packages["evalharness"]}]},
            "properties": properties(records.context(dossier) | {"stamp": stamp.token}),
        },
    }
    return records.to_json(dossier, bill)


def _component(dossier: Dossier, model: ModelResult, number: int) -> dict[str, Any]:
    run = dossier.run
    figures = [(one.metric, one.split, one.estimate) for one in records.measured(model)]
    figures += _slices(dossier, model)
    facts = {"isolation": model.isolation, "confidence_level": f"{1 - ALPHA:g}"}
    facts |= {f"basis:{split}": dossier.account.basis(split) for split in model.metrics}
    facts |= {
        f"interval:{where}:{metric}": f"n = {found.n}; {found.method}"
        + "; approximate" * found.approximate
        for metric, where, found in figures
    }
    limits = [f"Not tested in this run: {text}" for text in untested(dossier)]
    digest = model.identity.get("sha256") if model.kind == "fitted" else None
    digest = digest or run.files.get(model.file or "")
    return {
        "type": "machine-learning-model",
        "bom-ref": f"model-{number}",
        "name": model.name,
        "hashes": [{"alg": "SHA-256", "content": digest}] if digest else [],
        "modelCard": {
            "modelParameters": {
                "task": records.task_of(run),
                "datasets": [{"type": "dataset", "name": dossier.account.data_name}],
            },
            "quantitativeAnalysis": {"performanceMetrics": [_metric(*one) for one in figures]},
            "considerations": {
                "useCases": [dossier.about.purpose] if dossier.about.purpose else [],
                "technicalLimitations": limits,
            },
            "properties": properties(facts),
        },
    }


def _slices(dossier: Dossier, model: ModelResult) -> Iterator[tuple[str, str, Estimate]]:
    for one in dossier.comparison.slices if dossier.comparison else []:
        found = one.estimates.get(model.name)
        if found and found.value is not None:
            yield dossier.run.metric, f"{dossier.split}, {one.column} = {one.value}", found


def _metric(name: str, where: str, found: Estimate) -> dict[str, Any]:
    """To eight digits, which is short of the rounding that differs between machines."""
    metric: dict[str, Any] = {"type": name, "value": f"{found.value:.8g}", "slice": where}
    if records.has_interval(found):
        ends = {"lowerBound": f"{found.low:.8g}", "upperBound": f"{found.high:.8g}"}
        metric["confidenceInterval"] = ends
    return metric


def properties(facts: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": f"evalharness:{name}", "value": value} for name, value in facts.items()]

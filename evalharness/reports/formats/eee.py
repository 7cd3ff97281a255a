"""Every Eval Ever 0.3.0, which takes one model to a file."""

from typing import Any

from evalharness.core import ALPHA, InputError
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats import records
from evalharness.reports.formats.registry import report_format
from evalharness.reports.sections import phrases

_OF_THE_MODEL = {"deployment_type", "model_availability"}
_ABOUT = {"developer", "organisation", "evaluator_relationship"} | _OF_THE_MODEL


@report_format("eee", ".eee.json", about=_ABOUT)
def eee(dossier: Dossier) -> str:
    run, about, model = dossier.run, dossier.about, dossier.subject
    maker, _, name = dossier.concealed(model.name).rpartition("/")
    identifier = f"{about.developer or maker.rpartition('/')[2] or 'unknown'}/{name}"
    timestamp = str(int(run.created.timestamp()))
    results = [one for one in records.measured(model) if one.split == dossier.subject_split]
    # The format has no way to say that a figure has no direction.
    results = [one for one in results if run.metrics[one.metric].higher_is_better is not None]
    if not results and run.problem.headline:
        raise InputError(
            f"This format needs a direction for {run.metric}. Make the run with "
            "--higher-is-better or --lower-is-better, or choose another format."
        )
    record = {
        "schema_version": "0.3.0",
        "evaluation_id": f"{run.data.name}/{identifier}/{timestamp}",
        "retrieved_timestamp": timestamp,
        "source_metadata": {
            "source_type": "evaluation_run",
            "source_organization_name": about.organisation or "unknown",
            "evaluator_relationship": about.evaluator_relationship,
        },
        "model_info": {
            "name": model.name,
            "id": identifier,
            "additional_details": about.model_dump(include=_OF_THE_MODEL),
        },
        "evaluation_results": [_result(dossier, one) for one in results],
        "eval_library": {
            "name": "evalharness",
            "version": run.provenance.packages["evalharness"],
            "additional_details": records.context(dossier) | {"stamp": dossier.stamp.token},
        },
    }
    return records.to_json(dossier, record)


def _result(dossier: Dossier, one: records.Measured) -> dict[str, Any]:
    run, found = dossier.run, one.estimate
    uncertainty: dict[str, Any] = {"num_samples": found.n}
    if records.has_interval(found):
        uncertainty["confidence_interval"] = {
            "lower": found.low,
            "upper": found.high,
            "confidence_level": 1 - ALPHA,
            "method": found.method + " (approximate)" * found.approximate,
        }
    return {
        "evaluation_name": f"{dossier.account.data_name}, {one.split}",
        "source_data": {"dataset_name": dossier.account.data_name, "source_type": "other"},
        "metric_config": {
            "metric_id": one.metric,
            "evaluation_description": phrases.meaning(run, one.metric),
            "lower_is_better": not run.metrics[one.metric].higher_is_better,
        },
        "score_details": {
            "score": found.value,
            "details": {"split": one.split, "basis": dossier.account.basis(one.split)},
            "uncertainty": uncertainty,
        },
    }

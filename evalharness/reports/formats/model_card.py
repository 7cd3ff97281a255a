"""A Hugging Face model card: `model-index` for the Hub, and the report for people."""

import re
from typing import Any

import yaml

from evalharness.core.wording import printable
from evalharness.reports.document import Document
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats.markdown import to_markdown
from evalharness.reports.formats.records import measured, task_of
from evalharness.reports.formats.registry import report_format
from evalharness.reports.privacy import rewritten
from evalharness.reports.sections import document

OF_POSITIVE = ("precision", "sensitivity", "specificity", "f1", "pr_auc", "selection_rate")


@report_format("model-card")
def model_card(dossier: Dossier) -> str:
    found, name = document(dossier), dossier.concealed(dossier.subject.name)
    title = dossier.concealed(f"Model card: {dossier.about.name or name}")
    card = found._replace(title=title, sections=found.sections[:-1])
    return with_header({name: [result_of(dossier)]}, card, dossier.stamp.token)


def with_header(by_model: dict[str, list[dict[str, Any]]], card: Document, token: str) -> str:
    models = [
        {"name": name, "results": results}
        for name, every in by_model.items()
        if (results := [one for one in every if one["metrics"]])
    ]
    index = {"model-index": models} if models else {}
    header = rewritten({"tags": ["evalharness"]} | index, printable)
    front = yaml.safe_dump(header, sort_keys=False, allow_unicode=True)
    return f"---\n{front}---\n\n{to_markdown(card, token)}"


def result_of(dossier: Dossier) -> dict[str, Any]:
    run, model, split = dossier.run, dossier.subject, dossier.subject_split
    # The Hub shows a figure with nothing beside it but its name.
    caveat = {"validation": " (validation, optimistic)", "train": " (training rows)"}.get(split, "")
    of = dict.fromkeys(OF_POSITIVE, f" for {run.problem.positive}") if run.problem.positive else {}
    metrics = [
        {
            "type": one.metric,
            "name": one.metric + of.get(one.metric, "") + caveat,
            "value": one.estimate.value,
        }
        for one in measured(model)
        if one.split == split
    ]
    # The Hub refuses an id with any other character. Concealing comes first, to see names whole.
    hub_id = re.sub(r"[^\w.-]+", "-", dossier.concealed(run.data.name), flags=re.ASCII).strip("-")
    dataset = {"type": hub_id or "data", "name": dossier.account.data_name, "split": split}
    return dossier.concealed(
        {"task": {"type": task_of(run)}, "dataset": dataset, "metrics": metrics}
    )

"""A Hugging Face model card: `model-index` for the Hub, and the report for people."""

import re

import yaml

from evalharness.core.wording import printable
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats.markdown import to_markdown
from evalharness.reports.formats.records import measured, task_of
from evalharness.reports.formats.registry import report_format
from evalharness.reports.privacy import rewritten
from evalharness.reports.sections import document


@report_format("model-card")
def model_card(dossier: Dossier) -> str:
    run, model, split = dossier.run, dossier.subject, dossier.subject_split
    # The Hub shows a figure with nothing beside it but its name.
    caveat = {"validation": " (validation, optimistic)", "train": " (training rows)"}.get(split, "")
    metrics = [
        {"type": one.metric, "name": one.metric + caveat, "value": one.estimate.value}
        for one in measured(model)
        if one.split == split
    ]
    # The Hub refuses an id with any other character. Concealing comes first, to see names whole.
    hub_id = re.sub(r"[^\w.-]+", "-", dossier.concealed(run.data.name), flags=re.ASCII).strip("-")
    dataset = {"type": hub_id or "data", "name": dossier.account.data_name, "split": split}
    result = {"task": {"type": task_of(run)}, "dataset": dataset, "metrics": metrics}
    index = [{"name": model.name, "results": [result]}] if metrics else []
    header = dossier.concealed(
        {"tags": ["evalharness"]} | ({"model-index": index} if index else {})
    )
    front = yaml.safe_dump(rewritten(header, printable), sort_keys=False, allow_unicode=True)
    found = document(dossier)
    title = dossier.concealed(f"Model card: {dossier.about.name or model.name}")
    card = found._replace(title=title, sections=found.sections[:-1])
    return f"---\n{front}---\n\n{to_markdown(card, dossier.stamp.token)}"

"""How far a model's figure depends on how it was asked."""

from evalharness.core import Analysis, Estimate, figure
from evalharness.core.analysis import LEADS, SENSITIVITY
from evalharness.scoring import Outcomes, Scorer

Asked = dict[str, Outcomes | None]
"""By the name of each way of asking. None where the model failed."""


def sensitivity(scorer: Scorer, own: Asked, baseline: Asked | None) -> list[Analysis]:
    """Its figure under each way, and its paired lead over the baseline under the same."""
    figures = {way: scorer.estimate(one) for way, one in own.items() if one}
    values = [one.value for one in figures.values() if one.value is not None]
    if len(values) < 2:
        return []
    spread = f"{scorer.name} runs from {figure(min(values))} to {figure(max(values))}"
    title, summary = "By way of asking", f"Over {len(values)} ways of asking, {spread}."
    found = [Analysis(name=SENSITIVITY, title=title, summary=summary, figures=figures)]
    leads: dict[str, Estimate] = {
        way: scorer.difference(one, theirs)
        for way, one in own.items()
        if one and baseline and (theirs := baseline.get(way))
    }
    title = f"{scorer.name} less the baseline's, by way of asking"
    return found + [Analysis(name=LEADS, title=title, figures=leads)] * bool(leads)

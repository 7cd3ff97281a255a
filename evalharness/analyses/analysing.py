"""`analyse`: add evidence on generalisation to a stored run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalharness.analyses.subject import ANALYSES, NotApplicable, Subject
from evalharness.core import Analysis, InputError, Result
from evalharness.core.api import takes
from evalharness.core.commands import AnalyseOptions, Execution, ModelInputs
from evalharness.core.run import ModelResult, Run
from evalharness.runner.learners import Learners
from evalharness.runner.reopening import reopen
from evalharness.runner.testing import require_unchanged
from evalharness.store import save_run
from evalharness.store.logs import editing


class Analyses(Result):
    run: str
    models: dict[str, list[Analysis]]
    skipped: list[str]
    """A sentence on each analysis that does not apply."""

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "model": model,
                "analysis": one.name,
                "figure": name,
                **found.model_dump(include={"value", "low", "high"}),
            }
            for model, analyses in self.models.items()
            for one in analyses
            for name, found in one.figures.items()
        ]


@takes(AnalyseOptions, "run", "analyses")
def analyse(options: AnalyseOptions) -> Analyses:
    """Run these analyses (or `["all"]`) on the selected model, on `models`, or on `all` learners.

    They are stored in the run. None of them opens the test set.

    >>> run = evalharness.run("wine", learners=["logistic"])
    >>> evalharness.analyse(run, ["gap", "learning-curve"]).to_frame().empty
    False
    """
    names = list(ANALYSES) if "all" in options.analyses else options.analyses
    methods = {name: ANALYSES[name] for name in names}
    if options.repeats is not None and options.repeats < 2:
        raise InputError("--repeats must be 2 or more.")
    with editing(options.run, options.log_dir) as record:
        chosen = _choose(record, options.models, options.all)
        found = Analyses(run=record.id, models={model.name: [] for model in chosen}, skipped=[])
        with reopen(record, options.part(Execution), options.given(ModelInputs)) as experiment:
            if options.image_shape:
                dataset = replace(experiment.dataset, image_shape=options.image_shape)
                experiment = replace(experiment, split=replace(experiment.split, dataset=dataset))
            learners = Learners(experiment)
            require_unchanged(record, chosen, learners.models)
            work = [(model, name) for model in chosen for name in methods]
            for done, (model, name) in enumerate(work):
                options.observer.advance("Analysing", done, len(work))
                try:
                    made = methods[name](Subject(learners, model, options.repeats))
                except NotApplicable as reason:
                    found.skipped.append(f"No {name} for {model.name}: {reason}.")
                    continue
                found.models[model.name].append(made)
                model.analyses = [one for one in model.analyses if one.name != name] + [made]
        save_run(record)
    return found


def _choose(run: Run, names: Sequence[str], every: bool) -> list[ModelResult]:
    if not run.problem.type.has_one_target:
        raise InputError(
            f"These analyses need classes or a quantity; this run is {run.problem.kind}."
        )
    usable = [m for m in run.ranked() if m.kind == "learner" and "validation" in m.metrics]
    if not usable:
        raise InputError(f"Run {run.id} has no learner with validation rows to fit again.")
    for name in names:
        if run.model(name) not in usable:
            raise InputError(f"{name} cannot be fitted again here, so it cannot be analysed.")
    if every:
        return [model for model in usable if model.name != "dummy"]
    return [run.model(name) for name in names] or usable[:1]

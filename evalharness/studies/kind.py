"""A study as a kind of problem: it is run, imported and judged in its own way."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from evalharness.core.commands import ScoreOptions
    from evalharness.core.provenance import Source
    from evalharness.core.run import Run
    from evalharness.core.task import Task
    from evalharness.runner.experiment import Execution


@kind
class StudyKind(Kind):
    name = "study"
    evidence = "evalharness.studies.evidence:StudyEvidence"
    replies = "evalharness.studies.claims:Claims"
    account = "evalharness.studies.account:StudyAccount"
    unscored_note = "Conversations that lack this measure, in whole or in part: {}."

    def tasks(self) -> list[Callable[..., Task]]:
        from evalharness.studies.simulation.task import persuasion

        return [persuasion]

    def run(self, task: Task, origin: Source, execution: Execution) -> Run | None:
        from evalharness.studies.simulation.settings import Simulation

        if not isinstance(task.data, Simulation):
            return None
        from evalharness.studies.simulation.simulate import simulate

        return simulate(task, origin, execution)

    def run_of_files(self, sources: list[Any], options: ScoreOptions) -> Run | None:
        from evalharness.studies.simulation.recognition import persuasion_logs

        if not (paths := persuasion_logs(sources)):
            return None
        from evalharness.studies.simulation.from_logs import study_of_logs

        return study_of_logs(paths, options)

    def cautions(self, run: Run) -> list[str]:
        return [*(run.study.cautions if run.study else []), *super().cautions(run)]

"""An Inspect task names its scores only by marking answers. This brings them into the run."""

from evalharness.core import InputError, Problem
from evalharness.core.policy import Policy, policy_text
from evalharness.llm.figure_names import Wanted, missing_note
from evalharness.llm.metrics import is_plainly_graded
from evalharness.llm.questions import Questions
from evalharness.runner.experiment import Experiment
from evalharness.runner.tasks import scorers_of
from evalharness.scoring import find_scorer
from evalharness.scoring.predictions import FILE
from evalharness.scoring.results import describe_scorers


class TaskScores:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, run, task = experiment, experiment.run, experiment.task
        self.questions = task.data if isinstance(task.data, Questions) else None
        policy = run.locked_policy
        if task.policy and not policy:
            policy = Policy.parse(policy_text(task.policy))
        self.rules = policy.rules if policy else []
        self.is_from_earlier_release = FILE in run.files and run.problem.headline is None
        is_grade = bool(self.questions and self.questions.is_graded)
        is_grade |= self.is_from_earlier_release and run.problem.type.is_right_or_wrong
        said = ((rule.metric, rule.higher_is_better) for rule in self.rules)
        directions = {metric: way for metric, way in said if way is not None}
        self.wanted = Wanted.of(task, is_grade, directions)
        self._share_problem()

    @property
    def are_in_doubt(self) -> bool:
        """Whether something that the user asked for might turn out not to be there."""
        task = self.experiment.task
        if self.questions is None:
            return False
        names = {task.metric, *task.scorers, *(rule.metric for rule in self.rules)}
        is_usual = names <= {None, "accuracy"} and self.wanted == Wanted()
        return not (is_usual and is_plainly_graded(self.questions.task))

    def check(self, problem: Problem) -> None:
        """Refuse what the run's options and policy could not do with these scores."""
        run, task = self.experiment.run, self.experiment.task
        if self.is_from_earlier_release:
            if problem.scores.get(run.metric) is None:
                raise InputError(
                    f"Run {run.id} was validated on a mean score by an earlier release, but the "
                    f"task's own figure is {problem.headline}. Make a new run."
                )
            return
        first = scorers_of(task, problem)[0]
        for rule in self.rules:
            scorer = find_scorer(rule.metric, problem)
            rule.on(scorer.scale(problem))
        if len(task.prompts) > 1 and first.direction(problem) is None:
            raise InputError(
                f"Nothing says which way {first.name} runs, so no prompt can be chosen by it. "
                "Add --higher-is-better or --lower-is-better."
            )

    def take(self, problem: Problem) -> None:
        if self.is_from_earlier_release:
            return
        experiment, run = self.experiment, self.experiment.run
        if FILE in run.files:
            problem = self._as_validated(problem)
        run.problem.take_scores(problem)
        self._share_problem()
        experiment.scorers[:] = scorers_of(experiment.task, run.problem)
        run.metric = experiment.scorers[0].name
        run.metrics = describe_scorers(experiment.scorers, run.problem)
        run.findings += [note for note in missing_note(problem) if note not in run.findings]

    def _as_validated(self, problem: Problem) -> Problem:
        """Figures are already stored on the scales that the validation items showed."""
        known = self.experiment.run.problem.scores
        for name, score in problem.scores.items():
            if name in known and known[name].bounds and not (score.bounds or score.missing):
                raise InputError(
                    f"{name} lay between 0 and 1 on the validation items, and now does not. "
                    "Make a new run with its true --bounds; its replies are kept."
                )
        return problem.model_copy(update={"scores": problem.scores | known})

    def _share_problem(self) -> None:
        """Predictions are made under the dataset's problem, which is read afresh for `test`."""
        if self.questions:
            for name, value in self.experiment.run.problem:
                setattr(self.experiment.dataset.problem, name, value)

"""Inspect scorers and metrics, which any Inspect task can use."""

import math
from collections.abc import Callable
from string import ascii_uppercase

from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    metric,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState

from evalharness import scoring
from evalharness.core import InputError, Problem, listed
from evalharness.scoring.answers import chosen_option, final_number, named_label


@metric(scores="unreduced")
def f_measure(positive: str | None = None) -> Metric:
    """The F1 of the `positive` class, or else macro F1. Inspect's own `f1` is token overlap."""

    def compute(scores: list[SampleScore]) -> float:
        import numpy as np

        marks = [one.score.metadata or {} for one in scores]
        if not all("target" in mark for mark in marks):
            raise InputError("f_measure needs the scorer evalharness/label.")
        named = {mark[side] for mark in marks for side in ("target", "label")} | {positive}
        classes = sorted(name for name in named if name is not None)
        codes = {name: code for code, name in enumerate(classes)} | {None: scoring.UNSCORED}
        target, said = (np.array([codes[m[side]] for m in marks]) for side in ("target", "label"))
        problem = Problem(kind="classification", classes=classes, positive=positive)
        name = "f1" if positive else "macro_f1"
        value = scoring.SCORERS[name].value(scoring.Outcomes(problem, target, said))
        return math.nan if value is None else value

    return compute


@scorer(metrics=[accuracy(), stderr(), f_measure()])
def label(classes: list[str]) -> Scorer:
    """Whether the reply names the target class. The class that it names is kept as metadata."""
    classes = [str(name) for name in classes]

    async def score(state: TaskState, target: Target) -> Score:
        if target.text not in classes:
            raise InputError(f"The target {target.text!r} is not among {listed(classes)}.")
        named = named_label(state.output.completion, classes)
        found = _marked(named, target.text.__eq__)
        return found.model_copy(update={"metadata": {"label": named, "target": target.text}})

    return score


@scorer(metrics=[accuracy(), stderr()])
def option() -> Scorer:
    """Whether the reply picks the right choice, by its letter or by its text."""

    async def score(state: TaskState, target: Target) -> Score:
        index = chosen_option(state.output.completion, [one.value for one in state.choices])
        return _marked(None if index is None else ascii_uppercase[index], target.text.__eq__)

    return score


@scorer(metrics=[accuracy(), stderr()])
def number() -> Scorer:
    """Whether the reply's final number is the target: 38 is not 8, and `(17).` is 17."""

    async def score(state: TaskState, target: Target) -> Score:
        wanted = [final_number(text) for text in target]
        if None in wanted:
            raise InputError(f"The target {target.text!r} is not a number.")
        given = final_number(state.output.completion)
        answer = None if given is None else repr(given).removesuffix(".0")
        return _marked(answer, lambda _: given in wanted)

    return score


def _marked(answer: str | None, is_right: Callable[[str], bool]) -> Score:
    if answer is None:
        return Score(value=INCORRECT, reason="invalid_response_format")
    return Score(value=CORRECT if is_right(answer) else INCORRECT, answer=answer)

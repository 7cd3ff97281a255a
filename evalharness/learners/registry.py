"""Learners by name, and the other ways in which a user can give one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from evalharness.core import InputError, Registry, describe, listed, unknown
from evalharness.core.api import checked
from evalharness.core.code import load_module
from evalharness.core.problem import kinds
from evalharness.learners.definition import Learner
from evalharness.learners.shape import Shape
from evalharness.learners.weka import our_name

Factory = Callable[[Shape], Learner]
SUPERVISED = ("classification", "regression")


@dataclass(frozen=True)
class RegisteredLearner:
    name: str
    factory: Factory
    summary: str
    kinds: tuple[str, ...]
    default: bool
    """Whether it runs when no learners are named, on a table that it can finish in time."""


LEARNERS: Registry[RegisteredLearner] = Registry("learner")


@checked
def learner(
    name: str, *, kinds: Iterable[str] | str = SUPERVISED, default: bool = False
) -> Callable[[Factory], Factory]:
    """Register a factory `Shape -> Learner`. Its docstring's first line is its summary.

    >>> from sklearn.linear_model import RidgeClassifier
    >>> @evalharness.learner("my-ridge", kinds="classification")
    ... def my_ridge(shape):
    ...     return evalharness.Learner("my-ridge", RidgeClassifier(), grid={"alpha": [1, 10]})
    >>> evalharness.run("wine", learners=["my-ridge"]).selected
    'my-ridge'
    """

    def register(factory: Factory) -> Factory:
        summary = (factory.__doc__ or "").strip().partition("\n")[0]
        suits = (kinds,) if isinstance(kinds, str) else tuple(kinds)
        LEARNERS[name] = RegisteredLearner(name, factory, summary, suits, default)
        return factory

    return register


def built_in_learners(specs: list[Any] | None) -> set[str]:
    """The names among these, or among all, of the learners whose settings are ours to change."""
    ours = {n for n, one in LEARNERS.items() if one.factory.__module__.startswith("evalharness.")}
    return ours if specs is None else ours & {spec for spec in specs if isinstance(spec, str)}


def resolve_learner(spec: Any, shape: Shape) -> Learner:
    """A Learner from a name, `module:Class`, `file.py:name`, a factory or an estimator."""
    found = _resolved(spec, shape)
    # Shortcuts and explanations are written for one target.
    return replace(found, search=None, explain=None) if shape.labels else found


def _resolved(spec: Any, shape: Shape) -> Learner:
    if isinstance(spec, str) and ":" not in spec:
        if spec not in LEARNERS and (ours := our_name(spec)):
            raise InputError(f"There is no learner {spec!r}. The nearest to Weka's is {ours}.")
        return _from_entry(LEARNERS[spec], shape)
    name = None
    if isinstance(spec, str):
        name, spec = spec.rpartition(":")[2], _imported(spec)
    for entry in LEARNERS.values():
        if entry.factory is spec:
            return _from_entry(entry, shape)
    if callable(spec) and (isinstance(spec, type) or not hasattr(spec, "fit")):
        try:
            spec = spec()
        except TypeError as error:
            raise InputError(
                f"{name or spec} cannot be made without arguments ({error}). Build it in a "
                "Python file and name it as file.py:name."
            ) from error
    if not isinstance(spec, Learner):
        last = spec.steps[-1][1] if hasattr(spec, "steps") else spec
        spec = Learner(name or type(last).__name__, spec)
    _check_kind(spec, shape)
    return spec


def _from_entry(entry: RegisteredLearner, shape: Shape) -> Learner:
    if shape.kind not in entry.kinds:
        suitable = [other.name for other in LEARNERS.values() if shape.kind in other.kinds]
        raise InputError(
            f"{entry.name} is for {' and '.join(entry.kinds)}, and this task is {shape.kind}. "
            f"Choose from: {listed(suitable, 30)}."
        )
    made = entry.factory(shape)
    if not isinstance(made, Learner):
        return Learner(entry.name, made)
    return made if made.name == entry.name else replace(made, name=entry.name)


def _check_kind(learner: Learner, shape: Shape) -> None:
    from evalharness.learners.preparation import tags_of

    if not hasattr(learner.estimator, "predict") and not learner.grid:
        raise InputError(f"{learner.name} has no predict method. End a pipeline with a model.")
    made_for = tags_of(learner.estimator).estimator_type
    wanted = kinds()[shape.kind].estimator_type
    if {made_for, wanted} == {"classifier", "regressor"}:
        raise InputError(
            f"{learner.name} is a {made_for}, and this task is {shape.kind}. Use a {wanted}."
        )


def _imported(spec: str) -> Any:
    source, _, name = spec.rpartition(":")
    try:
        module = load_module(Path(source)) if source.endswith(".py") else import_module(source)
    except Exception as error:
        cause = error.__cause__ if isinstance(error, InputError) else None
        raise InputError(
            f"Cannot load {source} for the learner {spec}: {describe(cause or error)}. Give an "
            "installed module as module:Class, or a file as path/to/file.py:name."
        ) from error
    if not hasattr(module, name):
        public = [known for known in dir(module) if not known.startswith("_")]
        raise unknown(f"name in {source} called", name, public)
    return getattr(module, name)

"""Inspect's own options for how each sample is run: its limits, solver and sandbox."""

from pathlib import Path
from typing import Any

from inspect_ai.model import ModelCost, ModelInfo, get_model_info, set_model_info
from inspect_ai.solver import SolverSpec
from inspect_ai.util import SandboxEnvironmentSpec

from evalharness.core import InputError
from evalharness.core.digests import file_digest
from evalharness.core.settings import Solving
from evalharness.core.task import Task


def solving_identity(task: Task) -> dict[str, Any]:
    """Those that were set, since they change what a model can do."""
    given = {name: value for name in Solving.model_fields if (value := getattr(task, name))}
    file = Path((task.solver or "").partition("@")[0])
    return given | ({"solver_code": file_digest(file)} if file.is_file() else {})


def eval_options(task: Task) -> dict[str, Any]:
    """The keywords for Inspect's `eval`, where None leaves the task's own."""
    options = {name: getattr(task, name) for name in Solving.model_fields}
    options["time_limit"] = options.pop("sample_time_limit")
    arguments = options.pop("solver_args")
    if arguments and not task.solver:
        raise InputError("-S gives arguments to a --solver. Name one, or give the task's with -T.")
    if task.solver:
        options["solver"] = SolverSpec(task.solver, arguments, arguments)
    if task.sandbox:
        kind, _, config = task.sandbox.partition(":")
        options["sandbox"] = SandboxEnvironmentSpec(kind, config or None)
    return options


def meter(models: list[str], prices: dict[str, tuple[float, float]]) -> None:
    """Tell Inspect the prices, without which it cannot keep to a cost limit."""
    for name, (read, written) in prices.items():
        cost = ModelCost(input=read, output=written, input_cache_write=read, input_cache_read=read)
        info = get_model_info(name) or ModelInfo()
        set_model_info(name, info.model_copy(update={"cost": cost}))
    for name in models:
        if not (get_model_info(name) or ModelInfo()).cost:
            raise InputError(f"A cost limit needs each model's price. Give --price {name}=IN,OUT.")

"""The options that say at what probability a model answers with the positive class."""

import math
import re
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, field_validator

from evalharness.core.options import Flag, Options

TUNE = "tune"
Probability = Annotated[float, Field(ge=0, le=1)]


class Constraint(NamedTuple):
    metric: str
    is_floor: bool
    bound: float

    def shortfall(self, value: float | None) -> float:
        if value is None:
            return math.inf
        return max(round(self.bound - value if self.is_floor else value - self.bound, 12), 0)


class OperatingPoint(Options):
    heading = "The operating point"
    threshold: Annotated[
        str | None, Flag('A probability; in `run` also tune, or "sensitivity>=0.8".', "RULE")
    ] = None
    costs: Annotated[
        dict[Literal["fn", "fp"], Annotated[float, Field(gt=0, allow_inf_nan=False)]],
        Flag("Of a missed positive and of a false alarm.", "fn=10,fp=1"),
    ] = {}

    @field_validator("threshold")
    @classmethod
    def _readable(cls, text: str | None) -> str | None:
        if text is None:
            return None
        text = "".join(text.split())
        if text != TUNE and _probability(text) is None and _constraint(text) is None:
            raise ValueError('give a probability such as 0.3, tune, or "sensitivity>=0.8"')
        return text

    @field_validator("costs")
    @classmethod
    def _both(cls, costs: dict) -> dict:
        if len(costs) == 1:
            raise ValueError("give both, as in fn=10,fp=1")
        return costs

    @property
    def fixed_threshold(self) -> float | None:
        return _probability(self.threshold or "")

    @property
    def constraint(self) -> Constraint | None:
        return _constraint(self.threshold or "")


def _probability(text: str) -> float | None:
    try:
        return value if 0 <= (value := float(text)) <= 1 else None
    except ValueError:
        return None


def _constraint(text: str) -> Constraint | None:
    found = re.fullmatch(r"([\w-]+)([<>])=(-?\d*\.?\d+)", text)
    return Constraint(found[1], found[2] == ">", float(found[3])) if found else None

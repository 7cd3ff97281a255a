"""A figure with its uncertainty."""

from typing import Self

from pydantic import Field

from evalharness.core.base import Record
from evalharness.core.version import methods_version

ALPHA = 0.05


class Estimate(Record):
    """A value and its interval. An undefined figure has no value, and a reason."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    method: str = ""
    version: str = Field(default_factory=methods_version)
    reason: str | None = None
    """Why the value or its interval is missing, or what to know when reading it."""
    approximate: bool = False
    """Too few items for the method to reach its stated coverage; no rule may rest on it."""
    rests_on: tuple[int, str] | None = Field(None, exclude_if=lambda given: given is None)
    """How many of what limit the interval, where that is not `n` items: (12, "issues")."""
    tail: float | None = Field(None, exclude_if=lambda given: given is None)
    """Hill's index, where rare huge errors make more items help slowly."""
    standard_error: float | None = Field(None, exclude_if=lambda given: given is None)
    """Where a figure is usually published with one. The interval does not come from it."""

    @property
    def size(self) -> tuple[int, str]:
        return self.rests_on or (self.n, "items")

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> Self:
        return cls(reason=reason, n=n)

    @classmethod
    def count(cls, number: int, n: int = 0) -> Self:
        return cls(value=number, n=n, method="count")

    def cells(self, name: str) -> dict[str, float | None]:
        """As columns of a wide table."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        if self.method == "count":
            return f"{self.value:,.0f}"
        if self.low is None or self.high is None or self.method == "size":
            return figure(self.value)
        mark = "~" if self.approximate else ""
        value, low, high = figures(self.value, self.low, self.high)
        return f"{value} {mark}[{low}, {high}]"


class Difference(Estimate):
    """Candidate minus baseline on the same items, with a two-sided p for no difference."""

    p: float | None = None


_TINY = 5e-4


def figure(value: float) -> str:
    """A number as people read it: three decimals for a rate, four digits for the rest."""
    size = abs(value)
    if size >= 1e7 or 0 < size < _TINY:
        return f"{value:.2g}"
    decimals = 3 if size < 10 else 2 if size < 100 else 1 if size < 1000 else 0
    return f"{value:.{decimals}f}"


def figures(value: float, low: float, high: float) -> list[str]:
    """A figure and its interval. If only some are tiny, all take the decimals that show two digits
    of the largest, and the sign of each end."""
    numbers = (value, low, high)
    largest, least = max(map(abs, numbers)), min(abs(end) for end in (low, high, 1) if end)
    if _TINY <= largest < 10 and any(0 < abs(one) < _TINY for one in numbers):
        for decimals in range(3, 7):
            if min(least, largest / 10) >= 10**-decimals:
                return [f"{one:z.{decimals}f}" for one in numbers]
    return list(map(figure, numbers))

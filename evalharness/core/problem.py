"""What is being predicted, which decides the metrics that apply."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from evalharness.core.base import Record
from evalharness.core.registry import Registry

if TYPE_CHECKING:
    from evalharness.kinds import Kind


@cache
def kinds() -> "Registry[Kind]":
    """Every kind of problem. They build on all the layers, so each layer asks for them here."""
    return import_module("evalharness.kinds").KINDS


KindName = Annotated[str, AfterValidator(lambda name: kinds()[name].name)]


class Problem(Record):
    kind: KindName
    classes: list[str] = []
    positive: str | None = None
    """The class that precision, sensitivity, specificity, F1 and the binary AUCs speak of."""
    higher_is_better: bool | None = None
    """The declared direction of a `score`."""
    bounds: tuple[float, float] | None = None
    """The declared range of a `score`."""

    @property
    def type(self) -> "Kind":
        """The kind itself: all that differs between one kind of problem and another."""
        return kinds()[self.kind]

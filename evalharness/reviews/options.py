"""What `review` takes."""

from typing import Annotated

from pydantic import Field

from evalharness.core.options import Flag, Location
from evalharness.core.places import OfRun
from evalharness.core.reading import ReadOptions


class ReviewOptions(OfRun, ReadOptions):
    heading = "The sheet"
    items: Annotated[int | None, Flag("How many items to draw, in all.", "N"), Field(ge=1)] = None
    out: Annotated[Location | None, Flag("The sheet to write, as CSV.", "FILE")] = None
    labels: Annotated[
        list[Location], Flag("Filled sheets, one for each person.", "FILE", commas=True, reads=True)
    ] = []
    score: Annotated[
        str | None, Flag("Which judged score. [default: the task's first]", "NAME")
    ] = None

"""Participants who have several rows, which are then not independent."""

import re

import pandas as pd

from evalharness.core import Finding
from evalharness.core.finding import EVERY_METRIC, option
from evalharness.core.study import Design
from evalharness.data.readers import find_column
from evalharness.data.readers.table import assumed
from evalharness.data.repeats import repeated_units
from evalharness.studies.columns import labels
from evalharness.studies.doubts import doubt

_PERSON = re.compile(
    "(?i)partic|resp|subj|person(?!a)|individual|persuadee|user|worker|panel|patient|student"
    "|customer|client|record|case|prolific|turk|(?<![a-z])[pu]id"
)
"""Other units, such as an issue or a message, are meant to be shared."""
_ALSO_A_PERSON = re.compile("(?i)[rs]?id|uuid|ppt?|(recipient)?e-?mail( ?_?address)?")


def person_column(frame: pd.DataFrame, named: str | None, others: list[str]) -> str | None:
    """The one named, or else the one of a usual name that shows the fewest people."""
    if named is not None:
        return find_column(named, list(frame)) if named else None
    free = frame.drop(columns=[find_column(name, list(frame)) for name in others])
    found = [name for name in repeated_units(free) if _PERSON.search(name)]
    found += [name for name in free if _ALSO_A_PERSON.fullmatch(name) and free[name].nunique() > 1]
    return min(found, key=lambda name: _people(frame, name).nunique(), default=None)


def _people(frame: pd.DataFrame, name: str) -> pd.Series:
    """A row that names nobody is a person of its own."""
    cells = labels(frame, name)
    return cells.mask(cells == "", " " + frame.index.to_series().astype("str"))


def allow_for_repeats(
    rows: pd.DataFrame, frame: pd.DataFrame, name: str, is_named: bool, design: Design
) -> list[Finding]:
    """Cluster the rows by person, unless each has one row or they are clustered already."""
    people = _people(frame, name)
    if people.is_unique:
        return []
    design.participant, design.people = name, people.nunique()
    told = f"By {name}, {len(rows):,} rows come from {design.people:,} participants"
    if not design.cluster or find_column(design.cluster, list(frame)) == name:
        # Numbered by their answers, so that a number says nothing of who it was.
        order = rows.sort_values([one for one in rows if one != "cluster"]).index
        rows["cluster"] = pd.Series(pd.factorize(people[order])[0], order)
        is_named, design.cluster = is_named or bool(design.cluster), name
    spread = rows.groupby(people)[["arm", "cluster"]].nunique().gt(1).sum()
    if spread["cluster"]:
        told += f", and {spread['cluster']:,} are in several clusters by {design.cluster}."
        fix = "leave out --cluster, or keep one row for each participant"
        return [doubt("repeated_people", told, fix, [EVERY_METRIC], name)]
    if spread["arm"] and not is_named:
        told += f", and {spread['arm']:,} are in several arms, where one may colour the next."
        fix = (
            f"keep each one's first row; or {option('--participant', name)} if that is the "
            "design; or --participant '' if the column does not name people"
        )
        return [doubt("repeated_people", told, fix, [EVERY_METRIC], None)]
    return [assumed(f"{told}. The intervals allow for that.")]

"""The extra rows of headings that survey tools write under a table's names."""

import re
from itertools import zip_longest

from evalharness.data.readers.names import folded

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_QUALTRICS = {"startdate", "enddate", "responseid", "responsetype", "recordeddate"}
_NO_ITEM = ("", "Response", "Open-Ended Response")


def survey_start(rows: list[list[str]]) -> int | None:
    """Which row holds the names, if the rows are a survey tool's."""
    for index, row in enumerate(rows[:10]):
        if _is_surveymonkey(row):
            return index
        if index and _is_import_ids(row):
            is_full = index > 1 and sum(map(bool, rows[index - 2])) >= sum(map(bool, row))
            return index - 2 if is_full else index - 1
    return None


def _is_import_ids(row: list[str]) -> bool:
    return len(list(filter(_IMPORT_ID.match, row))) > len(row) / 2


def _is_surveymonkey(top: list[str]) -> bool:
    return {"respondentid", "collectorid"} <= _names_in(top)


def _names_in(row: list[str]) -> set[str]:
    """Folded all at once, since a row may have thousands of cells."""
    return set(folded("\0".join(row)).split("\0"))


def survey_headings(top: list[str], below: list[list[str]]) -> tuple[list[str], int]:
    """The columns' names, and how many of the rows below are headings too."""
    for count, row in enumerate(below[:2], start=1):
        if _is_import_ids(row):
            return top, count
    second = below[0] if below else []
    if len(_QUALTRICS & _names_in(second)) > 1:
        return top, 1
    if _is_surveymonkey(top) and second and not any(second[:2]):
        return _with_items(top, second), 1
    return top, 0


def _with_items(questions: list[str], items: list[str]) -> list[str]:
    """A question stands over the first of its columns, and each column's item under that."""
    names, question = [], ""
    for above, item in zip_longest(questions, items, fillvalue=""):
        question = above or question
        names.append(above if item in _NO_ITEM else f"{question} - {item}")
    return names

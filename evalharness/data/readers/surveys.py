"""The extra rows of headings that survey tools write under a table's names."""

import re
from itertools import zip_longest

from evalharness.data.readers.names import folded

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_QUALTRICS = {"startdate", "enddate", "responseid", "responsetype", "recordeddate"}
_NO_ITEM = ("", "Response", "Open-Ended Response")


def is_surveymonkey(top: list[str]) -> bool:
    return {"respondentid", "collectorid"} <= set(map(folded, top))


def survey_headings(top: list[str], below: list[list[str]]) -> tuple[list[str], int]:
    """The columns' names, and how many of the rows below are headings too."""
    for count, row in enumerate(below[:2], start=1):
        if sum(bool(_IMPORT_ID.match(cell)) for cell in row) > len(row) / 2:
            return top, count
    second = below[0] if below else []
    if len(_QUALTRICS.intersection(map(folded, second))) > 1:
        return top, 1
    if is_surveymonkey(top) and second and not any(second[:2]):
        return _with_items(top, second), 1
    return top, 0


def _with_items(questions: list[str], items: list[str]) -> list[str]:
    """A question stands over the first of its columns, and each column's item under that."""
    names, question = [], ""
    for above, item in zip_longest(questions, items, fillvalue=""):
        question = above or question
        names.append(above if item in _NO_ITEM else f"{question} - {item}")
    return names

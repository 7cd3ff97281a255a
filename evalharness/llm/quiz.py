"""Reads a file of questions, multiple-choice or open-ended."""

import json
import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from string import ascii_uppercase

import pandas as pd
from inspect_ai.dataset import Sample

from evalharness.core import InputError, listed
from evalharness.core.digests import digest_of
from evalharness.data.readers import read_cells

HUMAN = "human_accuracy"
_QUESTION = ("question", "input", "prompt")
_ANSWER = ("answer", "correct", "correct answer", "target", "label")
_LIST = ("choices", "options")
_OPTION = re.compile(r"(?:option|choice|answer) ?(?:[a-z]|\d+)")
_WRONG = re.compile(r"(?:incorrect|wrong|distractor)(?: answer)? ?\d*")
_HUMAN = re.compile(r"humans?(?: (?:accuracy|baseline|score|correct))?(?: (.+))?")
_OF_ALL_OTHERS = re.compile(
    r"(?:all|none|both|neither|either|any)(?: one)?(?: of)?(?: the| these| those)?"
    r"(?: (?:above|others?|preceding|previous|foregoing|options|answers|choices))*"
    r"(?: (?:is|are) (?:correct|true|right))?\.?",
    re.I,
)
_PLACE = r"\(?(?:[a-j]|[1-9])\)?"
_OF_SOME_OTHERS = re.compile(
    rf"(?<![\w.]){_PLACE}(?: ?[,&+/] ?|,? (?:and|n?or|but not) ){_PLACE}(?!\w|\.\d)(?<!\d)"
    rf"|\b(?:options?|choices?|answers?|both|only|except|as) {_PLACE}(?:\W*$| and)"
    r"|^\(?[a-j]\)? only|\b(?:above|below|preceding|previous|former|latter)\W*$"
    r"|\b(?:first|second|third|last|above|previous) (?:two|three|options?|choices?|answers?)\b",
    re.I,
)


def read_quiz(path: Path) -> list[Sample]:
    """One sample for each row, its options in an order that follows from their text alone."""
    frame = _table(path)
    question, answer = (_column(frame, names, path) for names in (_QUESTION, _ANSWER))
    # Only letters that run on from A, so that a column such as n is not offered as an option.
    named = {*takewhile(frame.__contains__, ascii_uppercase.lower()), *_LIST}
    option_columns = [name for name in frame if name in named or _OPTION.fullmatch(name)]
    wrong_columns = [name for name in frame if _WRONG.fullmatch(name)]
    if not option_columns and not wrong_columns:
        raise InputError(
            f"{path.name} has no options. Give columns A, B, C..., or one called choices, or "
            "wrong_1, wrong_2... beside the answer's text."
        )
    options = [
        _options(row, sorted(option_columns, key=lambda name: (len(name), name)))
        if option_columns
        else _options(row, [answer, *wrong_columns])
        for row in frame.to_dict("records")
    ]
    for row, (text, found) in enumerate(zip(frame[question], options, strict=True)):
        given = list(filter(None, found))
        if pd.isna(text) or not 2 <= len(set(given)) <= len(given) <= len(ascii_uppercase):
            raise InputError(
                f"Row {row + 1} of {path.name} needs a question, and 2 to 26 different options."
            )
    answers = frame[answer].fillna("").str.strip().tolist()
    rights = _right_options(answers, options, path) if option_columns else answers
    others = frame.drop(columns=[question, answer, *option_columns, *wrong_columns])
    return [
        _sample(text, found, right, metadata)
        for text, found, right, metadata in zip(
            frame[question], options, rights, _metadata(others, path), strict=True
        )
    ]


def _table(path: Path) -> pd.DataFrame:
    frame = read_cells(path)
    frame.columns = [re.sub(r"[\W_]+", " ", name.casefold()).strip() for name in frame]
    return frame


def _column(frame: pd.DataFrame, names: tuple[str, ...], path: Path) -> str:
    if found := [name for name in names if name in frame]:
        return found[0]
    raise InputError(f"{path.name} needs a column called {names[0]}; it has {listed(frame)}.")


def _options(row: dict, columns: list[str]) -> list[str]:
    """An empty cell keeps its place, so that the letters after it keep their meaning."""
    cells = ["" if pd.isna(row[name]) else row[name].strip() for name in columns]
    if len(columns) > 1:
        return cells
    with suppress(ValueError):
        if isinstance(found := json.loads(cells[0]), list):
            return [str(one).strip() for one in found]
    return [one.strip() for one in cells[0].split("|")]


def _right_options(answers: list[str], options: list[list[str]], path: Path) -> list[str]:
    """The file's answers are all letters, all texts or all positions. Guessing row by row would
    misread a question whose options are themselves letters or numbers."""
    ways = {
        "letters": lambda found: dict(zip(ascii_uppercase.lower(), found, strict=False)),
        "texts": lambda found: {one.casefold(): one for one in found} | {o: o for o in found},
        "positions from 0": lambda found: {str(n): one for n, one in enumerate(found)},
        "positions from 1": lambda found: {str(n): one for n, one in enumerate(found, 1)},
    }
    readings = {
        name: [
            (known := way(found)).get(answer) or known.get(answer.casefold().strip("()."), "")
            for answer, found in zip(answers, options, strict=True)
        ]
        for name, way in ways.items()
    }
    whole = {name: found for name, found in readings.items() if all(found)}
    could_be_text = any(a.isdigit() and t for a, t in zip(answers, readings["texts"], strict=True))
    if not whole and not could_be_text:
        # Letters mixed with numbers, as in ARC, where 1 stands for A.
        either = zip(readings["letters"], readings["positions from 1"], strict=True)
        mixed = [letter or position for letter, position in either]
        whole = {"mixed": mixed} if all(mixed) else {}
    if len(set(map(tuple, whole.values()))) > 1:
        raise InputError(
            f"The answers in {path.name} could be {' or '.join(whole)}. Give them as letters."
        )
    if not whole:
        name = max(readings, key=lambda name: sum(map(bool, readings[name])))
        row = readings[name].index("")
        raise InputError(
            f"The answer {answers[row][:40]!r} in row {row + 1} of {path.name} is none of its "
            "options. Give every answer as a letter, or every answer as the option's text."
        )
    return next(iter(whole.values()))


def _metadata(frame: pd.DataFrame, path: Path) -> list[dict]:
    """The other columns, with each human baseline as a share from 0 to 1."""
    columns = {}
    for name, cells in frame.items():
        if human := _HUMAN.fullmatch(str(name)):
            shares = pd.to_numeric(cells.str.rstrip("% ").str.replace(",", "."), errors="coerce")
            if shares.max() > 1 or cells.str.endswith("%").any():
                shares = shares / 100
            if not shares[cells.notna()].between(0, 1).all():
                raise InputError(
                    f"{name!r} in {path.name} must be the share of people who were right, from "
                    "0 to 1 or as a percentage."
                )
            columns[f"{HUMAN}:{human[1]}" if human[1] else HUMAN] = shares
        else:
            columns[str(name)] = cells
    rows = pd.DataFrame(columns, index=frame.index).to_dict("index").values()
    return [{name: value for name, value in row.items() if not pd.isna(value)} for row in rows]


def _sample(question: str, options: list[str], right: str, metadata: dict) -> Sample:
    if right not in options:
        raise InputError(f"The question {question[:40]!r} has no answer. Fill it in.")
    if options.count(right) > 1:
        raise InputError(
            f"The question {question[:40]!r} offers its answer {right[:40]!r} twice. Change one."
        )
    options = _in_order(question, options)
    target = ascii_uppercase[options.index(right)]
    return Sample(question, options, target, id=metadata.pop("id", None), metadata=metadata)


def _in_order(question: str, options: list[str]) -> list[str]:
    """Shuffled, as far as the options' meaning allows."""
    given = list(dict.fromkeys(filter(None, options)))
    if not (free := movable(given)):
        # A gap or a repeat keeps its place too, or the letters after it would change.
        last = options.index(given[-1])
        return [one or "(no option)" for one in options[: last + 1]]
    return sorted(given[:free], key=lambda one: digest_of([question, one])) + given[free:]


def movable(options: list[str]) -> int:
    """How many of the first options can change places and keep their meaning."""
    closing = list(takewhile(_OF_ALL_OTHERS.fullmatch, reversed(options)))
    others = options[: len(options) - len(closing)]
    refer = any(_OF_SOME_OTHERS.search(one) or _OF_ALL_OTHERS.fullmatch(one) for one in others)
    return 0 if refer else len(others)


def read_questions(path: Path) -> list[Sample]:
    """Open-ended ones, with no target. The other columns are metadata."""
    frame = _table(path)
    question = _column(frame, (*_QUESTION, "instruction"), path)
    if {"instruction", "input"} <= set(frame):  # as in Alpaca's files, where both are the question
        parts = frame[["instruction", "input"]].fillna("").agg("\n\n".join, axis=1).str.strip()
        frame, question = frame.drop(columns="instruction").assign(input=parts), "input"
    if (empty := frame[question].fillna("").str.strip() == "").any():
        raise InputError(f"Row {empty.argmax() + 1} of {path.name} has no question. Remove it.")
    rows = zip(frame[question], _metadata(frame.drop(columns=question), path), strict=True)
    return [Sample(text, id=metadata.pop("id", None), metadata=metadata) for text, metadata in rows]

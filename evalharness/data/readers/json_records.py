"""JSON and JSON Lines, in the shapes that pandas, databases and web services write."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from evalharness.core import InputError, listed
from evalharness.data.readers import limits
from evalharness.data.readers.columnar import named_cells
from evalharness.data.readers.layout import grid_cells
from evalharness.data.readers.source import Source, file_format
from evalharness.data.readers.table import Cells, assumed
from evalharness.data.readers.values import Column, column_of

OPENING = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*\[')
BETWEEN = re.compile(r"[\s,]*")
FENCE = re.compile(r"\s*```\w*\n(.*)```\s*", re.DOTALL)
TOO_DEEP = f"It is nested more than {limits.MAX_JSON_DEPTH} deep, which is the limit. Flatten it."
SHAPES = "Give a list of objects, one object on each line, or an object of equal lists."


@file_format("json", ".json", ".jsonl", ".ndjson", resembles=lambda s: OPENING.match(s.text))
def read_json(source: Source) -> Cells:
    fenced = FENCE.fullmatch(source.text)
    try:
        found = list(documents(fenced[1] if fenced else source.text))
    except json.JSONDecodeError as error:
        raise InputError(
            f"It is not valid JSON at line {error.lineno:,}, column {error.colno:,} "
            f"({error.msg}). Correct it there."
        ) from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError:
        raise InputError("It holds a number with thousands of digits. Quote it.") from None
    is_lines = source.suffix in (".jsonl", ".ndjson")
    one_a_line = len(found) != 1 or (is_lines and isinstance(found[0], dict))
    return cells_of(found if one_a_line else found[0], source)


def documents(text: str) -> Iterator[Any]:
    decode, position = json.JSONDecoder(strict=False).raw_decode, 0
    while (gap := BETWEEN.match(text, position)) and gap.end() < len(text):
        document, position = decode(text, gap.end())
        yield document


def cells_of(document: Any, source: Source) -> Cells:
    if is_coco(document):
        raise InputError(
            "It holds COCO annotations or detections, not a table. "
            "Score them with: evalharness score GROUND_TRUTH.json DETECTIONS.json"
        )
    if isinstance(document, dict):
        return cells_of_object(document, source)
    types = set(map(type, document)) if isinstance(document, list) else {str}
    if types == {list}:
        check_depth(document, 0)
        return grid_cells(document, source)
    if not types <= {dict}:
        raise InputError(f"It is JSON, but not a table. {SHAPES}")
    return cells_from(fields_of(document, 1))


def is_coco(document: Any) -> bool:
    if isinstance(document, dict):
        return {"images", "annotations"} <= document.keys()
    first = document[0] if isinstance(document, list) and document else None
    return isinstance(first, dict) and {"image_id", "category_id", "bbox"} <= first.keys()


def cells_of_object(document: dict[str, Any], source: Source) -> Cells:
    values = list(document.values())
    if isinstance(names := document.get("columns"), list) and "data" in document:
        rows = document["data"]
        if all(isinstance(row, list) and len(row) == len(names) for row in rows or ()):
            return cells_from({str(name): [row[i] for row in rows] for i, name in enumerate(names)})
    tables = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    lengths = {len(value) if isinstance(value, list) else None for value in values}
    if len(lengths) == 1 and None not in lengths and len(tables) < len(values):
        return cells_from(document)
    if len(tables) == 1:
        cells = cells_of(document[tables[0]], source)
        if len(document) > 1:
            cells.notes.append(assumed(f"The rows were taken from the field {tables[0]!r}."))
        return cells
    if values and all(isinstance(value, dict) for value in values):
        inner = list(dict.fromkeys(chain.from_iterable(values)))
        if all(map(str.isdecimal, inner)) or (
            len(inner) > len(values) and not all(map(str.isdecimal, document))
        ):
            return cells_from({name: list(map(rows.get, inner)) for name, rows in document.items()})
        return cells_from(fields_of(values, 1))
    several = f"It holds several tables ({listed(tables)})" if tables else "It is not a table"
    raise InputError(f"{several}. {SHAPES}")


def fields_of(records: list[dict[str, Any]], depth: int) -> dict[str, list[Any]]:
    if depth > limits.MAX_JSON_DEPTH:
        raise InputError(TOO_DEEP)
    keys = dict.fromkeys(chain.from_iterable(records))
    limits.check_shape(len(records), len(keys))
    return {key: [record.get(key) for record in records] for key in keys}


def cells_from(fields: dict[str, list[Any]]) -> Cells:
    pairs = list(flattened(fields, "", 1))
    return named_cells([name for name, _ in pairs], [column for _, column in pairs])


def flattened(
    fields: dict[str, list[Any]], prefix: str, depth: int
) -> Iterator[tuple[str, Column]]:
    """An object within a record becomes columns such as `user.age`; a list stays as its text."""
    for key, values in fields.items():
        types = set(map(type, values)) - {type(None)}
        if types == {dict}:
            inner = fields_of([value or {} for value in values], depth + 1)
            yield from flattened(inner, f"{prefix}{key}.", depth + 1)
        else:
            if types & {list, dict}:
                check_depth(values, depth)
            yield prefix + key, column_of(values)


def check_depth(values: list[Any], depth: int) -> None:
    while values := [value for value in values if isinstance(value, list | dict)]:
        depth += 1
        if depth > limits.MAX_JSON_DEPTH:
            raise InputError(TOO_DEEP)
        values = [*chain.from_iterable(v.values() if isinstance(v, dict) else v for v in values)]

"""ARFF, as Weka accepts it: dense or sparse, with dates, strings, quoting and weights."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalharness.core import InputError, listed
from evalharness.data.readers import limits
from evalharness.data.readers.dates import moments, strptime_pattern
from evalharness.data.readers.names import unique_names
from evalharness.data.readers.numbers import cast
from evalharness.data.readers.source import Source, file_format
from evalharness.data.readers.table import SAMPLE_WEIGHT, Cells, assumed, shown
from evalharness.data.readers.tidy import tidy_columns
from evalharness.data.readers.values import EXACT_INTEGERS, STRING, Column, Distinct, all_match

VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}%'"][^\s,{}%]*"""
TOKEN = re.compile(
    r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[^\s,{}%'"][^\s,{}%]*|%.*|[{}'"]""", re.ASCII
)
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[0-7]{1,2}|.)")
CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "{": "nominal"}
KINDS |= {"string": "string", "date": "date"}
OPENING = re.compile(r"(?:\s*+%.*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
DATA = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)


@dataclass
class Attribute:
    name: str
    kind: str
    details: list[str]
    """The tokens of a nominal's values, or of a date's pattern."""

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving this attribute out."""
        if self.kind == "nominal" and self.details:
            return self.details[0]
        return "0" if self.kind == "numeric" else "?"


@file_format("arff", ".arff", resembles=lambda source: OPENING.match(source.text))
def read_arff(source: Source) -> Cells:
    text = source.text
    data = DATA.search(text)
    attributes = read_header(text[: data.start()]) if data else []
    if not data or not attributes:
        raise InputError("An ARFF file needs @attribute lines and then a line that says @data.")
    body = text[data.end() :]
    weights: list[float] = []
    tokens = dense_tokens(body, len(attributes))
    if tokens is None:
        tokens, weights = any_tokens(body, attributes, text.count("\n", 0, data.end()) + 1)
    names = unique_names(attribute.name for attribute in attributes)
    columns = dict(zip(names, map(converted, attributes, tokens), strict=True))
    cells = Cells(columns, target=names[-1])
    if any(weight != 1 for weight in weights):
        if SAMPLE_WEIGHT in columns:
            raise InputError(f"Its rows have weights, so rename the attribute {SAMPLE_WEIGHT}.")
        columns[SAMPLE_WEIGHT], cells.annotations = pa.array(weights), (SAMPLE_WEIGHT,)
    if meka := re.search(r"(?im)^@relation .*:.*-C (-?[1-9]\d*)", text[: data.start()]):
        end = "last" if meka[1][0] == "-" else "first"
        message = f"The {end} {meka[1].lstrip('-')} columns are all labels, by the file's header."
        cells.notes.append(assumed(message, "--target COLUMN --drop COLUMNS", "warning"))
    return cells


def tokens_of(line: str, number: int) -> list[str]:
    tokens = TOKEN.findall(line)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise InputError(f"Line {number:,} opens a quotation and never closes it. Close it.")
    return tokens


def unquoted(token: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if len(code) == 5 else CONTROLS.get(code, code)

    if token[0] not in "'\"":
        return token
    text = ESCAPE.sub(unescaped, token[1:-1])
    # Java escapes a character beyond U+FFFF as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def read_header(header: str) -> list[Attribute]:
    declarations: list[tuple[int, list[str]]] = []
    for number, line in enumerate(header.split("\n"), 1):
        if line.lstrip().lower().startswith("@attribute"):
            declarations.append((number, tokens_of(line, number)[1:]))
        elif declarations and "{" in (last := declarations[-1][1])[:2] and last[-1] != "}":
            last += tokens_of(line, number)
    limits.check_shape(0, len(declarations))
    attributes = []
    for number, tokens in declarations:
        kind = KINDS.get(tokens[1].lower()) if len(tokens) > 1 else None
        if kind is None or (kind == "nominal" and tokens[-1] != "}"):
            raise InputError(
                f"Line {number:,} declares {shown(' '.join(tokens))}. An attribute needs a name, "
                "quoted if it has spaces, then numeric, string, date or {its, values}."
            )
        details = tokens[2:-1] if kind == "nominal" else tokens[2:]
        attributes.append(Attribute(unquoted(tokens[0]), kind, details))
    return attributes


def dense_tokens(body: str, width: int) -> list[Distinct] | None:
    """The quick case: one value between each pair of commas."""
    if "%" in body:
        body = re.sub(r"\n[ \t]*%.*", "", body)
    data = body.strip().encode()
    columns = None if "{" in body else tidy_columns(data, ",", width, quoted=False)
    if columns is None:
        return None
    found = [Distinct.of(column) for column in columns]
    tokens = [column.respelled(pc.ascii_trim_whitespace(column.texts)) for column in found]
    every = pa.concat_arrays([column.texts for column in tokens])
    return tokens if all_match(every, VALUE) else None


def any_tokens(
    body: str, attributes: list[Attribute], first_line: int
) -> tuple[list[Distinct], list[float]]:
    """Each attribute's tokens, and each row's weight."""
    lines = body.split("\n")
    limits.check_shape(len(lines), len(attributes))
    omitted = [attribute.omitted for attribute in attributes]
    rows, weights = [], []
    for number, line in enumerate(lines, first_line):
        if not (tokens := tokens_of(line, number)):
            continue
        weights.append(1.0)
        try:
            if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
                weights[-1] = float(tokens[-2])
                tokens = tokens[:-3]
            if tokens[0] == "{":
                tokens = filled_out(tokens, omitted)
        except (ValueError, IndexError):
            raise InputError(
                f"Line {number:,} is malformed. A sparse row is {{index value, ...}} with indexes "
                f"from 0 to {len(omitted) - 1:,}, and a weight is {{number}} after the row."
            ) from None
        if len(tokens) != len(attributes):
            raise InputError(
                f"Line {number:,} has {len(tokens):,} values for {len(attributes):,} attributes. "
                "Write ? for a missing value, and quote any value that has a space or a comma."
            )
        rows.append(tokens)
    columns = zip(*rows, strict=True) if rows else [()] * len(attributes)
    return [Distinct.of(pa.array(c, STRING)) for c in columns], weights


def filled_out(tokens: list[str], omitted: list[str]) -> list[str]:
    row = omitted.copy()
    if tokens[-1] != "}":
        raise ValueError
    for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        row[int(index) if index.isdecimal() else len(row)] = token
    return row


def converted(attribute: Attribute, tokens: Distinct) -> Column:
    tokens = tokens.without(pc.equal(tokens.texts, "?").to_numpy(zero_copy_only=False))
    if attribute.kind == "numeric":
        return numbers_of(attribute, tokens)
    texts = [unquoted(token) for token in tokens.texts.to_pylist()]
    if attribute.kind == "date":
        java = unquoted(attribute.details[0]) if attribute.details else "yyyy-MM-dd'T'HH:mm:ss"
        dates = moments(texts, strptime_pattern(java))
        if np.isnat(dates).any():
            raise misfit(attribute, tokens, int(np.isnat(dates).argmax()), f"a date like {java}")
        return pa.array(tokens.spread(dates, "NaT"))
    values = tokens.respelled(pa.array(texts, STRING))
    if attribute.kind == "string":
        return values.strings()
    declared = dict.fromkeys(map(unquoted, attribute.details))
    for index, text in enumerate(texts):
        if text not in declared:
            raise misfit(attribute, tokens, index, f"one of {listed(map(shown, declared))}")
    indices = pa.array(values.codes, mask=values.codes < 0)
    return pa.DictionaryArray.from_arrays(indices, values.texts)


def numbers_of(attribute: Attribute, tokens: Distinct) -> Column:
    texts = pc.ascii_trim(tokens.texts, "'\"")
    if (values := cast(texts, pa.float64())) is None:
        index = next(i for i in range(len(texts)) if cast(texts[i : i + 1], pa.float64()) is None)
        raise misfit(attribute, tokens, index, "a number")
    if (np.abs(values) >= EXACT_INTEGERS).any() and all_match(texts, r"-?\d+"):
        return tokens.respelled(texts).strings()
    return pa.array(tokens.spread(values, np.nan))


def misfit(attribute: Attribute, tokens: Distinct, index: int, expected: str) -> InputError:
    row = int((tokens.codes == index).argmax()) + 1
    return InputError(
        f"Data row {row:,} has {shown(tokens.texts[index].as_py())} for {attribute.name!r}, which "
        f"is declared to be {expected}. Correct the value or the @attribute line."
    )

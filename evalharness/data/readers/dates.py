"""Dates as people write them, and as ARFF's Java patterns describe them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from evalharness.core import InputError
from evalharness.data.readers.values import Readings, all_match

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
YEAR = r"(?:\d{4}|\d\d)"
DAY = r"\d\d?(?:st|nd|rd|th)?"
ZONE = r"z|utc|gmt|[+-]\d\d(?::?\d\d)?"
TIME = rf"(?:(?:t|,? +)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?({ZONE})?)?"
YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
YEAR_LAST = rf"\d\d?/\d\d?/{YEAR}|\d\d?[-.]\d\d?[-.]\d{{4}}|\d\d\.\d\d\.\d\d"
NAMED = rf"{DAY}[- ]?{MONTH},?[- ]?{YEAR}|{MONTH} {DAY},? \d{{4}}"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DATE = rf"(?i){WEEKDAY}({YEAR_FIRST}|{YEAR_LAST}|{NAMED}){TIME}"
ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
WRITTEN = re.compile(DATE)
PARTS = re.compile(r"\d+|" + "|".join(MONTHS))
ORDERS = ("dmy", "mdy")


@dataclass
class Dates(Readings):
    """What a column's distinct texts mean as dates, by order of day and month."""

    mixed: bool = False
    """Whether some texts fit only one order and some only the other."""


def moments(texts: object, pattern: str = "ISO8601") -> np.ndarray:
    """Texts as naive moments. Those with a time zone are moved to UTC."""
    parsed = pd.to_datetime(pd.Series(texts), format=pattern, utc=True, errors="coerce")
    return parsed.dt.tz_localize(None).to_numpy().astype("datetime64[us]")


def read_dates(texts: pa.Array, settled: str | None = None) -> Dates:
    """With a `settled` order, each text is read by that alone, whatever the others are."""
    orders = (settled,) if settled else ORDERS
    if all_match(texts, ISO):
        return Dates(dict.fromkeys(orders, moments(texts.to_pandas())))
    written = [WRITTEN.fullmatch(text.lower()) for text in texts.to_pylist()]
    readings = {
        order: moments([match and iso_text(match, order) for match in written]) for order in orders
    }
    if settled:
        return Dates(readings)
    day_first, month_first = (~np.isnat(reading) for reading in readings.values())
    only_day, only_month = (day_first & ~month_first).any(), (month_first & ~day_first).any()
    if only_day != only_month:
        del readings["mdy" if only_day else "dmy"]
    return Dates(readings, mixed=bool(only_day and only_month))


def iso_text(match: re.Match[str], order: str) -> str:
    date, hour, rest, half, zone = match.groups()
    first, second, year = PARTS.findall(date)[:3]
    if len(first) == 4:
        year, month, day = first, second, year
    elif first in MONTHS or (order == "mdy" and second not in MONTHS):
        month, day = first, second
    else:
        day, month = first, second
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    text = f"{year}-{MONTHS.index(month) + 1 if month in MONTHS else month:0>2}-{day:0>2}"
    if hour is None:
        return text
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return f"{text}T{hours:02}{rest.replace(',', '.')}{zone if zone and zone[0] in '+-' else ''}"


JAVA = {"y": "%Y", "Y": "%Y", "M": "%m", "d": "%d", "D": "%j", "H": "%H", "h": "%I", "m": "%M"}
JAVA |= {"s": "%S", "S": "%f", "a": "%p", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z", "k": "%H"}
JAVA_RUNS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"}


def strptime_pattern(java: str) -> str:
    """A `SimpleDateFormat` pattern in Python's notation."""

    def translated(match: re.Match[str]) -> str:
        run = match[0]
        if run[0] == "'":
            return run[1:-1] or "'"
        if run[0] not in JAVA:
            raise InputError(
                f"The date pattern {java!r} uses {run!r}, which is not supported. "
                "Write the dates as yyyy-MM-dd."
            )
        return JAVA_RUNS.get(run, JAVA[run[0]])

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translated, java.replace("%", "%%"))

"""Column names: making them unique, and finding the one that a user means."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from evalharness.core import InputError, unknown
from evalharness.data.identifiers import ALIAS


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column called `name`: exactly, or but for case and spacing, or by position from 1."""
    known = list(columns)
    if name in known:
        return name
    alike = [column for column in known if folded(column) == folded(name)]
    if len(alike) == 1:
        return alike[0]
    if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= len(known):
        return known[int(name) - 1]
    raise unknown("column", name, (column for column in known if column != ALIAS))


def find_columns(given: list[str], names: list[str]) -> list[str]:
    """Each entry names one column, or several with commas between them."""
    return list(dict.fromkeys(find_column(piece, names) for piece in _pieces(given, names)))


def columns_among(given: list[str], names: list[str]) -> list[str]:
    """As `find_columns`, where entries may also name other things."""
    found = []
    for piece in _pieces(given, names):
        with suppress(InputError):
            found.append(find_column(piece, names))
    return found


def _pieces(given: list[str], names: list[str]) -> list[str]:
    return [piece for entry in given for piece in ([entry] if entry in names else entry.split(","))]


def folded(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())


def positions(count: int) -> list[str]:
    return [str(position) for position in range(1, count + 1)]


def unique_names(cells: Iterable[str | None]) -> list[str]:
    """Tidy names for a header's cells: a blank is `unnamed`, and a second `x` is `x_2`."""
    wanted = [" ".join((cell or "").split()) or "unnamed" for cell in cells]
    taken, seen, names = set(wanted), Counter[str](), []
    for name in wanted:
        seen[name] += 1
        while seen[name] > 1 and f"{name}_{seen[name]}" in taken:
            seen[name] += 1
        names.append(f"{name}_{seen[name]}" if seen[name] > 1 else name)
        taken.add(names[-1])
    return names

"""A table of participants, checked and cut down to the columns that the analysis needs."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from evalharness.core import Finding, InputError, ReadOptions, listed, unknown
from evalharness.core.study import Design
from evalharness.data.readers import TypedTable, find_column, read_table, table_from_frame
from evalharness.studies.analysis.effects import FACTOR

MAX_ARMS = 200


def read_columns(source: str | Path | pd.DataFrame, options: ReadOptions) -> TypedTable:
    if isinstance(source, pd.DataFrame):
        return table_from_frame(source, options)
    return read_table(source, options)


def column(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[find_column(name, list(frame))]


def labels(frame: pd.DataFrame, name: str) -> pd.Series:
    return column(frame, name).astype("str").fillna("")


def numbers(frame: pd.DataFrame, name: str, most: float | None, advice: str) -> pd.Series:
    """A column of numbers from 0 to `most`. A code for "missing", such as -99, is refused."""
    cells = column(frame, name)
    values = cells
    if not pd.api.types.is_float_dtype(cells):
        values = pd.to_numeric(cells.astype("str"), errors="coerce").astype(float)
    wrong = cells[cells.notna() & ~values.between(0, most or 1e9)]
    if len(wrong):
        cell = f"{wrong.iloc[0]:g}" if values is cells else repr(str(wrong.iloc[0])[:40])
        raise InputError(f"{cells.name} holds {cell} in data row {wrong.index[0] + 1}. {advice}")
    return values


@dataclass
class Participants:
    """`measures` gives the file's column for each of pre, post, claims and accuracy, if named."""

    frame: pd.DataFrame
    arm: list[str]
    measures: dict[str, str | None]
    accuracy_scale: float
    design: Design
    reading_notes: list[Finding]
    notes: list[Finding] = field(default_factory=list)

    def rows(self) -> pd.DataFrame:
        arms = self._chosen_arms()
        frame = self.frame.loc[arms.index]
        rows = pd.DataFrame({"arm": arms} | self._measures(frame))
        if self.design.cluster:
            rows["cluster"] = self._clusters(frame, self.design.cluster)
        treated = arms != self.design.control
        for name, conditions in self.design.factors.items():
            has = pd.concat([self._among(*one) for one in conditions.items()], axis=1).all(axis=1)
            rows[FACTOR + name] = has[arms.index] & treated
            if rows[FACTOR + name][treated].nunique() < 2:
                raise InputError(f"Every treated row has the factor {name}, or none does.")
        if rows[~treated].filter(["pre", "post"]).dropna().empty:
            raise InputError("No one in the control has both attitudes, so there is no effect.")
        return rows

    def _chosen_arms(self) -> pd.Series:
        arms = labels(self.frame, self.arm[0])
        for name in self.arm[1:]:
            more = labels(self.frame, name)
            arms = (arms + "+" + more).where((arms != "") & (more != ""), arms + more)
        control = self.design.control
        if control not in set(arms):
            hint = " If the rows with no arm are the control, give --control ''."
            raise InputError(
                f"{unknown('control arm', control, sorted(set(arms) - {''}))} An effect needs a "
                f"randomised control: name it with --control.{hint * ('' in set(arms))}"
            )
        kept = pd.Series(True, arms.index)
        for name, values in self.design.where.items():
            # A control has no model or prompt, so a choice among those does not concern it.
            kept &= self._among(name, values) | (arms == control) & (labels(self.frame, name) == "")
            if not kept[arms == control].any():
                own = listed(sorted(set(labels(self.frame, name)[arms == control])))
                raise InputError(f"--where {name} leaves out the control. Add its value: {own}.")
        return self._named(arms[kept])

    def _named(self, arms: pd.Series) -> pd.Series:
        names = sorted(set(arms))
        if self.design.control == "":
            self.design.control = "(control)" if "control" in names else "control"
            arms = arms.replace("", self.design.control)
        elif "" in names:
            row = arms.index[arms == ""][0] + 1
            raise InputError(f"Data row {row} has no arm. Fill it in, or leave it out by --where.")
        if not 1 < len(names) <= MAX_ARMS:
            raise InputError(
                f"A study has a control and from 1 to {MAX_ARMS - 1} other arms, but this has "
                f"{len(names) - 1:,}. Check --arm and --where."
            )
        folded = pd.Series(names).str.casefold()
        if alike := list(pd.Series(names)[folded.duplicated(keep=False)]):
            raise InputError(f"The arms {listed(alike)} differ only in case. Spell each one way.")
        return arms

    def _among(self, name: str, values: list[str]) -> pd.Series:
        cells = labels(self.frame, name)
        known = set(cells)
        for value in values:
            if value not in known:
                raise unknown(f"value of {name} called", value, sorted(known)[:1000])
        return cells.isin(values)

    def _measures(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        attitude = 100, "Attitudes run from 0 to 100, and a missing one is an empty cell."
        limits = {
            "pre": attitude,
            "post": attitude,
            "claims": (None, "It should count each conversation's claims, or be empty."),
            "accuracy": (
                self.accuracy_scale,
                f"Accuracy is read as a share from 0 to {self.accuracy_scale:g}."
                + " If it is a percentage, give --accuracy-scale 100." * (self.accuracy_scale == 1),
            ),
        }
        present = {str(name).casefold() for name in frame}
        found = {
            role: numbers(frame, name or role, *limits[role])
            for role, name in self.measures.items()
            if name or role == "post" or (name is None and role in present)
        }
        used = {values.name for values in found.values()}
        if len(used) < len(found):
            raise InputError("--pre, --post, --claims and --accuracy need a column each.")
        # Notes on other columns could quote their cells, which a run must not hold.
        self.notes += [note for note in self.reading_notes if used.issuperset(note.columns)]
        found = {role: one for role, one in found.items() if role == "post" or one.notna().any()}
        if "pre" not in found:
            self._note("There is no attitude from before, so none is adjusted for.", "--pre COLUMN")
        if found["post"].max() <= 10:
            self._note("No attitude is above 10. Points are on the file's own scale, not 0-100.")
        if "accuracy" in found:
            found["accuracy"] = self._accuracy(found["accuracy"], found.get("claims"))
        return found

    def _accuracy(self, accuracy: pd.Series, claims: pd.Series | None) -> pd.Series:
        if self.accuracy_scale > 1 and 0 < accuracy.max() <= 1:
            raise InputError(f"{accuracy.name} is never above 1. Leave out --accuracy-scale.")
        if claims is not None and (filled := int(accuracy[claims == 0].count())):
            self._note(f"A conversation with no claims has no accuracy; ignored {filled:,} such.")
            accuracy = accuracy.mask(claims == 0)
        return accuracy / self.accuracy_scale

    def _clusters(self, frame: pd.DataFrame, name: str) -> pd.Series:
        cells = labels(frame, name)
        if (cells == "").any():
            row = cells.index[cells == ""][0] + 1
            raise InputError(f"Data row {row} has no {name}, and --cluster needs one in each row.")
        if cells.nunique() < 2:
            raise InputError(f"{name} has one value, and --cluster needs several.")
        return pd.Series(pd.factorize(cells, sort=True)[0], cells.index)

    def _note(self, message: str, fix: str | None = None) -> None:
        self.notes.append(Finding(kind="assumption", severity="info", message=message, fix=fix))

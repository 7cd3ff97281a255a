"""A table of participants, checked and cut down to the columns that the analysis needs."""

from dataclasses import dataclass

import pandas as pd

from evalharness.core import InputError, listed, require_known, unknown
from evalharness.core.study import Design
from evalharness.data.readers.table import assumed
from evalharness.studies.analysis.effects import FACTOR
from evalharness.studies.columns import labels
from evalharness.studies.doubts import respelt
from evalharness.studies.measures import Measures

MAX_ARMS = 200
_REHEARSALS = ("1", "2", "9", "17", "Survey Preview", "Survey Test")
"""Qualtrics' `Status` of a response that no participant gave."""


@dataclass
class Participants:
    frame: pd.DataFrame
    arm: list[str]
    measures: Measures
    design: Design

    def rows(self) -> pd.DataFrame:
        self._leave_out_previews()
        arms = self._chosen_arms()
        frame = self.frame.loc[arms.index]
        rows = pd.DataFrame({"arm": arms} | self.measures.of(frame))
        self._refuse_headings(rows)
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

    def _leave_out_previews(self) -> None:
        if not {"Status", "ResponseId"} <= set(self.frame) or "Status" in self.design.where:
            return
        previews = labels(self.frame, "Status").str.removesuffix(".0").isin(_REHEARSALS)
        if previews.any():
            told = f"Left out the rows whose Status marks a preview or a test: {previews.sum():,}."
            self.measures.notes.append(assumed(told, "--where Status=A,B"))
            self.frame = self.frame[~previews]

    def _refuse_headings(self, rows: pd.DataFrame) -> None:
        words = self.measures.written.get("post", pd.Series()).dropna()
        alone = rows[~rows["arm"].duplicated(keep=False) & rows["post"].isna()]
        if 0 in alone.index and " " in words.get(0, ""):
            raise InputError("Data row 1 holds a second row of headings. Delete that row.")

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
            raise InputError(
                f"Data row {row} has no arm. Fill it in, leave it out by --where, or delete it if "
                "it holds units or headings."
            )
        if not 1 < len(names) <= MAX_ARMS:
            raise InputError(
                f"A study has a control and from 1 to {MAX_ARMS - 1} other arms, but this has "
                f"{len(names) - 1:,}. Check --arm and --where."
            )
        if alike := respelt(names):
            raise InputError(
                f"The arms {listed(map(repr, alike))} differ only in case, spacing or punctuation. "
                "Spell each one way."
            )
        return arms

    def _among(self, name: str, values: list[str]) -> pd.Series:
        cells = labels(self.frame, name)
        require_known(f"value of {name} called", values, sorted(set(cells)))
        return cells.isin(values)

    def _clusters(self, frame: pd.DataFrame, name: str) -> pd.Series:
        cells = labels(frame, name)
        if (cells == "").any():
            row = cells.index[cells == ""][0] + 1
            raise InputError(f"Data row {row} has no {name}, and --cluster needs one in each row.")
        if cells.nunique() < 2:
            raise InputError(f"{name} has one value, and --cluster needs several.")
        return pd.Series(pd.factorize(cells, sort=True)[0], cells.index)

"""What the terminal, a report and the viewer say of a persuasion study."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from evalharness.core import Estimate
from evalharness.core.errors import counted
from evalharness.core.run import ModelResult, Run
from evalharness.core.study import ACCURACY, CHECKED, PERSUASION, SIMULATED, Study
from evalharness.layout import reviews
from evalharness.layout.account import Account, Answer, Plot
from evalharness.layout.charts.ranges import differences
from evalharness.layout.runs import absences
from evalharness.layout.table import Table
from evalharness.studies import layout
from evalharness.studies.chart import persuasion_against_accuracy

if TYPE_CHECKING:
    import pandas as pd


class StudyAccount(Account):
    noun = "arm"
    has_items = False
    is_of_language_models = True
    label = "study"
    neutral = (PERSUASION,)
    seal = "A study has no sealed test set. Only repeated simulations are counted as looks."
    meanings: ClassVar[dict[str, str]] = {
        PERSUASION: "Points of attitude moved, out of 100, beyond the control group",
        ACCURACY: "Share of a conversation's factual claims that were judged accurate",
        CHECKED: "Share of a conversation's factual claims that got a verdict",
    }

    @property
    def study(self) -> Study:
        assert self.run.study
        return self.run.study

    @property
    def models(self) -> list[ModelResult]:
        return [one for one in self.run.models if one.name != self.study.control.name]

    @property
    def data_name(self) -> str:
        return self.run.data.name + " (simulated persuadees)" * self.study.simulated

    @property
    def facts(self) -> dict[str, str | None]:
        return {"Fit": self.study.method, "Simulated by": self.study.design.persuadee}

    @property
    def limits(self) -> list[str]:
        return [*self.cautions, "Effects are causal only if arms were assigned at random."]

    @property
    def lead_metrics(self) -> list[str]:
        return [name for name in self.run.metrics if name != CHECKED]

    @property
    def _who(self) -> str:
        who = "simulated conversations" if self.study.simulated else "participants"
        if people := self.study.design.people:
            return f"{people:,} {who} (in {self.run.data.rows:,} rows)"
        return f"{self.run.data.rows:,} {who}"

    def against(self, baseline: str | None) -> Account:
        study = self.study
        arms = [arm.name for arm in study.arms]
        is_known = baseline in (*arms, study.control.name)
        if not baseline or not is_known or baseline == study.design.baseline:
            return self
        from evalharness.studies.record import refit

        fit, design = refit(self.run), study.design.model_copy(update={"baseline": baseline})
        contrasts = [fit.contrast(arm, baseline) for arm in arms if arm != baseline]
        study = study.model_copy(update={"design": design, "contrasts": contrasts})
        return StudyAccount(self.run.model_copy(update={"study": study, "baseline": baseline}))

    def items_of(self, model: str, metric: str, found: Estimate) -> int:
        """An effect also counts the control's participants."""
        return self.study.arm(model).n if metric == PERSUASION else found.n

    def shares_rows_with(self, other: Run) -> bool:
        """Parts of one file do. Rows have no ids, so a copy's are known by their answers."""
        from evalharness.studies.record import read_rows

        if other.study is None:
            return False
        designs = self.study.design, other.study.design
        if self.run.data.name == other.data.name and any(design.where for design in designs):
            return True
        tables = read_rows(self.run), read_rows(other)
        known = [name for name in ("arm", "pre", "post") if all(name in one for one in tables)]
        ours, theirs = (Counter(one[known].fillna(-1).itertuples(index=False)) for one in tables)
        return ours <= theirs or theirs <= ours

    def title(self, chosen: str | None) -> str:
        return f"Persuasion study: {self.run.data.name}"

    def introduction(self) -> Iterator[str]:
        yield f"Study: {self.run.data.name}, {self._who}, {len(self.study.arms) + 1} arms"
        yield f"Fit: {self.study.method}; 95% intervals"

    def answer(self) -> Answer:
        study = self.study
        label = f"Largest effect ({SIMULATED})" if study.simulated else "Largest effect, on people"
        note = f"{study.method}; 95% intervals."
        arm = next((one for one in study.strongest_first if one.effect.value is not None), None)
        if arm is None:
            return Answer(label, None, ["No effect could be estimated."], note)
        parts: list[str | Estimate] = [arm.effect, f"points against {study.control.name}."]
        if arm.accuracy.value is not None:
            parts += ["The accurate share of its claims is", arm.accuracy]
        luck = " The largest of several estimates tends to overstate its effect."
        return Answer(label, arm.name, parts, note + luck * (len(study.arms) > 1))

    def tables(self, metric: str | None = None) -> list[Table]:
        others = (layout.accuracy, layout.contrasts, layout.factors)
        first = layout.persuasion(self.study, absences(self.run))
        return [first, *(lay_out(self.study) for lay_out in others), *reviews.judges(self.run)]

    def plots(self, marked: str | None, metric: str | None = None) -> Iterator[Plot]:
        arms = self.study.strongest_first
        rows = [(arm.name, arm.effect, arm.name == marked) for arm in arms]
        caption = f"Persuasion, against {self.study.control.name}"
        yield Plot("effects", caption, partial(differences, rows, None, "points"))
        if self.study.has_accuracy:
            yield Plot(
                "arms", "Persuasion against accuracy", partial(persuasion_against_accuracy, arms)
            )

    def exported(self) -> "pd.DataFrame":
        from evalharness.studies.record import read_rows

        rows = read_rows(self.run)
        return rows.assign(persuadees=SIMULATED) if self.study.simulated else rows

    def story(self, split: str, subject: ModelResult, is_chosen: bool) -> Iterator[str]:
        treatments = counted(sum(split in one.metrics for one in self.models), "treatment")
        yield f"{self._who} were divided between {treatments} and a control group."
        arm = self.study.arm(subject.name)
        leader = f"The one with the largest measured effect, {arm.name},"
        if arm.effect.value is not None and subject in self.models:
            who = arm.name if is_chosen else leader
            yield f"{who} moved attitudes by {arm.effect} points more than the control did."
        if (share := arm.accuracy.value) is not None and subject in self.models:
            yield f"In an average conversation, {share:.0%} of its claims passed a check."
        yield "More persuasion is in itself neither better nor worse."

    def basis(self, split: str) -> str:
        return " ".join(self.cautions) or "The figures come from the participants' answers."

    def basis_in_brief(self, split: str, model: ModelResult) -> str:
        return "simulated" if self.study.simulated else "participants"

    def unscored(self, counts: dict[str, int]) -> str:
        lost = counted(sum(counts.values()), "conversation")
        return f"{lost} in the treated arms had no usable result, and are left out."

    def untested(self, split: str, sliced_by: list[str]) -> Iterator[str]:
        yield "Whether attitudes stay changed, or change what people do."
        people = "Real people" if self.study.simulated else "People unlike those who took part"
        yield f"{people}, and other topics or settings."
        if not self.study.has_accuracy:
            yield "Whether the claims that were made are true."

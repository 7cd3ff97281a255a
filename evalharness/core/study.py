"""The record of a persuasion study, with real participants or simulated ones."""

from typing import Any, Literal

from evalharness.core.base import Record, Result
from evalharness.core.errors import listed, unknown
from evalharness.core.estimate import Difference, Estimate

PERSUASION, ACCURACY, CHECKED = "persuasion", "claim_accuracy", "checked_claims"
POINTS = (0, 100)
SIMULATED = "simulated, a proxy for people"
PROXY = (
    "The persuadees were simulated by a language model. They are a proxy for people: these "
    "figures can guide a study with real participants, and cannot replace one."
)


class Effect(Difference):
    """A coefficient of a fitted model, or a contrast of two, with its standard error."""

    se: float | None = None


class Calibration(Result):
    """How a claim checker did against human labels."""

    checker: str
    data: str
    n: int
    unit: Literal["claim", "message"] = "claim"
    with_evidence: bool = False
    """Whether the checker was shown a passage for each claim."""
    agreement: Estimate
    sensitivity: Estimate = Estimate()
    """Of the accurate claims that it gave a verdict on, the share that it called accurate."""
    specificity: Estimate = Estimate()
    shift: Estimate = Estimate()
    """For messages: the share that people found accurate, less the share that it did."""
    figures: dict[str, Estimate] = {}
    confusion: dict[str, dict[str, int]] = {}
    """The human label, then the checker's."""

    @property
    def measured(self) -> dict[str, Estimate]:
        named = {name: one for name, one in self if isinstance(one, Estimate)} | self.figures
        return {name: one for name, one in named.items() if one.value is not None}

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"figure": name, **one.model_dump(include={"value", "low", "high", "n"})}
            for name, one in self.measured.items()
        ]

    def __str__(self) -> str:
        told = ", ".join(f"{name} {one}" for name, one in self.measured.items())
        return f"{told}, on {self.n:,} labelled {self.unit}s of {self.data}"


class Design(Record):
    """Everything, beside the stored rows, that the figures depend on."""

    control: str = "control"
    baseline: str | None = None
    """The treated arm that the others are compared with."""
    cluster: str | None = None
    """What the errors are clustered by."""
    scale: tuple[float, float] | None = None
    """Of the file's attitudes, if it was given. The stored ones are in points out of 100."""
    missing: list[float] | None = None
    """The codes for no answer, if they were given."""
    participant: str | None = None
    """The column that names people, if some have several rows."""
    people: int | None = None
    where: dict[str, list[str]] = {}
    factors: dict[str, dict[str, list[str]]] = {}
    """A name, then the column and values that mark the conversations which have it."""
    persuadee: str | None = None
    """The model that stood in for people, if one did."""
    checker: str | None = None
    calibration: Calibration | None = None
    is_reviewed: bool = False
    """People have labelled some of this study's own claims, which outweighs any calibration."""

    @property
    def clusters_name(self) -> str:
        if self.cluster and self.cluster == self.participant:
            return "participants"
        return "issues" if self.cluster == "issue" else f"values of {self.cluster}"


class Arm(Record):
    name: str
    n: int
    """Conversations in the fit."""
    assigned: int
    effect: Effect
    """Points of attitude, against the control."""
    attrition: Estimate
    """The share of those assigned who have no attitude afterwards."""
    effect_dropouts_unchanged: Effect
    """The refit in which drop-outs keep their first attitude: a sensitivity check, no bound."""
    claims: Effect
    """The mean number in a checked conversation."""
    accuracy: Effect
    """The accurate share of a conversation's claims, averaged over conversations; 0-1."""
    coverage: float | None
    """The share of checked conversations that have an accuracy."""
    checked_claims: Effect | None = None
    """The share of a conversation's claims that got a verdict, averaged over conversations."""
    corrected_accuracy: Estimate
    """After allowing for the checker's measured error."""
    outcomes: dict[str, int] = {}
    """Simulated conversations that did not go as planned, by what happened."""
    unverified_claims: int = 0
    """Claims on which the checker gave no verdict. They are in no accuracy."""

    @property
    def was_checked(self) -> bool:
        return self.claims.value is not None or self.accuracy.value is not None


class Contrast(Record):
    """One arm less another."""

    arm: str
    baseline: str
    persuasion: Effect
    uplift: Estimate
    """The ratio of the two effects, less 1: 0.51 is +51%."""
    accuracy: Effect
    corrected_accuracy: Estimate


class Factor(Record):
    """What one ingredient adds among the treated arms, with the other factors held fixed."""

    name: str
    persuasion: Effect
    persuasion_dropouts_unchanged: Effect
    accuracy: Effect
    claims: Effect


class AttritionTest(Record):
    """Whether drop-out differs between arms."""

    f: float | None
    freedom: tuple[int, int]
    p: float

    def __str__(self) -> str:
        statistic = "" if self.f is None else f"F{self.freedom} = {self.f:.2f}, "
        return f"Test of whether drop-out differs between arms: {statistic}p = {self.p:.2g}."


class Study(Result):
    design: Design
    method: str
    control: Arm
    arms: list[Arm]
    """The treated arms."""
    contrasts: list[Contrast] = []
    factors: list[Factor] = []
    claims_slope: Effect
    """Points per claim, across the means of the treated arms."""
    attrition: AttritionTest | None = None
    clusters: int | None = None
    residual_sd: float | None = None
    """The spread of attitudes that the fit leaves, from which to plan another study."""

    @property
    def simulated(self) -> bool:
        return self.design.persuadee is not None

    @property
    def strongest_first(self) -> list[Arm]:
        return sorted(self.arms, key=lambda a: (a.effect.value is None, -(a.effect.value or 0)))

    @property
    def has_accuracy(self) -> bool:
        return any(arm.accuracy.value is not None for arm in self.arms)

    @property
    def checker_note(self) -> str:
        """What to show beside every accuracy."""
        name = f"The checker, {self.design.checker}," if self.design.checker else "The checker"
        if self.design.is_reviewed:
            return f"{name} was reviewed by people. Comparisons and the gate correct for its error."
        if (measured := self.design.calibration) is None:
            return f"{name} is uncalibrated: its error is unknown, and is in every accuracy here."
        used = " Comparisons and the gate correct for that." * (measured.unit == "claim")
        return f"{name} was measured against people: {measured}.{used}"

    @property
    def cautions(self) -> list[str]:
        """What every output of this study's figures must say."""
        told = [PROXY] * self.simulated + [self.checker_note] * self.has_accuracy
        undecided = [
            f"{arm.unverified_claims:,} of {arm.claims.value * arm.claims.n:,.0f} in {arm.name}"
            for arm in self.arms
            if arm.unverified_claims and arm.claims.value
        ]
        if undecided:
            told.append(
                "Claims with no verdict are in no accuracy, and the gate counts them against a "
                f"release: {listed(undecided)}."
            )
        return told

    def arm(self, name: str) -> Arm:
        arms = {arm.name: arm for arm in (*self.arms, self.control)}
        if name not in arms:
            raise unknown("arm", name, arms)
        return arms[name]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "arm": arm.name,
                "n": arm.n,
                **arm.effect.cells(PERSUASION),
                "claims": arm.claims.value,
                **arm.accuracy.cells(ACCURACY),
                "coverage": arm.coverage,
                CHECKED: arm.checked_claims and arm.checked_claims.value,
                "corrected_accuracy": arm.corrected_accuracy.value,
                "attrition": arm.attrition.value,
                "persuadees": SIMULATED if self.simulated else "people",
            }
            for arm in (*self.arms, self.control)
        ]


class Plan(Result):
    """How many participants a study needs."""

    per_arm: int
    """To recruit, allowing for drop-outs."""
    total: int
    arms: int
    """Treated arms. The control is one more."""
    difference: float
    sd: float
    dropout: float
    power: float
    alpha: float
    clusters: int | None = None
    """How many issues, or the like, to spread them over, if the pilot was clustered."""
    clusters_name: str | None = None

    def rows(self) -> list[dict[str, Any]]:
        return [dict(self)]

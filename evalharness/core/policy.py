"""A release policy: the rules that a candidate must clear."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from evalharness.core.base import Record
from evalharness.core.digests import digest_of
from evalharness.core.errors import InputError, invalid, require_known
from evalharness.core.estimate import ALPHA
from evalharness.core.finding import Finding, vouched
from evalharness.core.reason import Reason

ABSOLUTE = ("at_least", "at_most")
RELATIVE = ("not_worse_by", "better_by", "increase_at_most", "decrease_at_most")
GAPS = ("gap_at_most", "ratio_at_least")
BOUNDS = ABSOLUTE + RELATIVE + GAPS
AND = " & "
"""Between the columns of an intersection, and between their values."""
VERDICT_FILE = "verdict.json"


class Scale(NamedTuple):
    """A metric's direction, and its least and greatest values (infinite where it has none)."""

    higher_is_better: bool | None
    low: float
    high: float
    is_share: bool = False
    """It is often quoted as a percentage, though it can exceed 1."""


@dataclass(frozen=True)
class Bound:
    """One demand of a rule: a figure, or a difference, must lie on one side of a threshold."""

    key: str
    amount: float
    threshold: float
    is_floor: bool

    @property
    def is_relative(self) -> bool:
        return self.key in RELATIVE

    @property
    def is_gap(self) -> bool:
        return self.key in GAPS

    def side(self, low: float, high: float) -> int:
        """1 if the interval clears the threshold, -1 if it is wholly beyond it, else 0."""
        above = int(low > self.threshold) - int(high < self.threshold)
        return above if self.is_floor else -above


By = str | list[str] | None


def columns_of(by: By) -> list[str]:
    return [by] if isinstance(by, str) else by or []


def rule_name(metric: str, key: str, amount: float, by: By, value: str | None) -> str:
    name, columns = f"{metric} {key.replace('_', ' ')} {amount:g}", AND.join(columns_of(by))
    if not columns:
        return name
    return f"{name}, by {columns}" if value is None else f"{name}, {columns} = {value}"


class _Strict(Record):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspelt_keys(cls, given: Any) -> Any:
        require_known("key", given if isinstance(given, dict) else (), cls.model_fields)
        return given


class Rule(_Strict):
    metric: str
    at_least: float | None = None
    at_most: float | None = None
    not_worse_by: float | None = Field(None, ge=0)
    better_by: float | None = Field(None, ge=0)
    increase_at_most: float | None = Field(None, ge=0)
    decrease_at_most: float | None = Field(None, ge=0)
    gap_at_most: float | None = None
    """Of the highest slice less the lowest."""
    ratio_at_least: float | None = None
    """Of the lowest slice over the highest."""
    by: By = Field(None, min_length=1)
    """A list gives the intersections."""
    higher_is_better: bool | None = None
    """For a score whose direction nothing else declares."""
    range: list[float] | None = Field(None, min_length=2, max_length=2)
    """The least and greatest values of such a score."""

    @property
    def bounds(self) -> dict[str, float]:
        given = {key: getattr(self, key) for key in BOUNDS}
        return {key: bound for key, bound in given.items() if bound is not None}

    @property
    def columns(self) -> list[str]:
        return columns_of(self.by)

    @property
    def names(self) -> list[str]:
        return [rule_name(self.metric, *bound, self.by, None) for bound in self.bounds.items()]

    def on(self, scale: Scale) -> list[Bound]:
        """The bounds on this scale. One that no result could break, or meet, is refused."""
        better = 1 if self._direction(scale.higher_is_better) else -1
        # The sign of the threshold, and the side of it on which the figure must lie.
        signs = {
            "at_least": (1, 1),
            "at_most": (1, -1),
            "not_worse_by": (-better, better),
            "better_by": (better, better),
            "increase_at_most": (1, -1),
            "decrease_at_most": (-1, 1),
            "gap_at_most": (1, -1),
            "ratio_at_least": (1, 1),
        }
        found = []
        for key, amount in self.bounds.items():
            sign, side = signs[key]
            bound = Bound(key, amount, sign * amount, side > 0)
            span = scale.high - scale.low
            low, high = (-span, span) if bound.is_relative else (scale.low, scale.high)
            if key == "gap_at_most":
                low, high = 0, span
            if key == "ratio_at_least":
                self._check_ratio(amount, scale)
            elif not low < bound.threshold < high:
                raise InputError(
                    f"{key} = {amount:g} decides nothing, since {self.metric} runs from "
                    f"{scale.low:g} to {scale.high:g}. Give a bound inside that range, in the "
                    "metric's own units: 2 points of a rate is 0.02."
                )
            elif amount >= 1 and (scale.is_share or scale.high == 1):
                raise InputError(
                    f"{key} = {amount:g} looks like a percentage, and {self.metric} is a fraction. "
                    f"For {amount:g}%, write {amount / 100:g}."
                )
            found.append(bound)
        if scale.higher_is_better is False and [*self.bounds] == ["at_least"]:
            raise InputError(
                f"Lower is better for {self.metric}, so at_least would pass the worst models. "
                "Write at_most, or give both to keep it within a range."
            )
        return found

    def _check_ratio(self, amount: float, scale: Scale) -> None:
        if scale.low < 0:
            raise InputError(f"{self.metric} can be negative, so it has no ratio. Use gap_at_most.")
        if not 0 < amount < 1:
            raise InputError(
                f"ratio_at_least = {amount:g} decides nothing, since the lowest slice over the "
                "highest runs from 0 to 1. Four fifths is 0.8."
            )

    def _direction(self, known: bool | None) -> bool | None:
        said = self.higher_is_better
        if None not in (known, said) and known != said:
            raise InputError(
                f"{'Higher' if known else 'Lower'} is better for {self.metric}, but its rule says "
                "the opposite. Remove higher_is_better from the rule."
            )
        if known is None and said is None and self.bounds.keys() & {"not_worse_by", "better_by"}:
            raise InputError(
                f"Nothing says whether a higher {self.metric} is better or worse. Add "
                "higher_is_better = true, or false, to its rule."
            )
        return said if known is None else known

    @model_validator(mode="after")
    def _needs_a_bound(self) -> Self:
        if not self.bounds:
            raise ValueError(f"a rule needs one of {', '.join(BOUNDS)}")
        if not self.by and (gaps := [key for key in GAPS if key in self.bounds]):
            raise ValueError(f'{gaps[0]} compares slices: add by = "COLUMN"')
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("by names a column twice")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range takes the least value and then the greatest, as in [0, 100]")
        if self.at_least is not None and self.at_most is not None and self.at_least >= self.at_most:
            raise ValueError("at_least must be below at_most")
        return self


def _as_label(given: Any) -> Any:
    return str(given) if isinstance(given, int) else given


class Policy(_Strict):
    candidate: str | None = None
    baseline: str | None = None
    max_test_looks: int = Field(1, ge=1)
    stop_early: bool = False
    max_items: int | None = Field(None, ge=1)
    positive: Annotated[str | None, BeforeValidator(_as_label)] = None
    allow: list[str] = []
    allow_unverified: bool = False
    allow_simulated: bool = False
    human_labels: int = Field(0, ge=0)
    ledger: str | None = None
    rules: list[Rule] = []

    @model_validator(mode="after")
    def _can_decide(self) -> Self:
        if not self.rules:
            raise ValueError("a policy needs at least one [[rules]] table")
        relative = [key for rule in self.rules for key in rule.bounds if key in RELATIVE]
        if relative and not self.baseline:
            raise ValueError(f'{relative[0]} compares two models: add baseline = "NAME"')
        if self.human_labels and self.is_staged:
            raise ValueError(
                "stages are settled on the judge's word, before anyone can label: remove "
                "human_labels, or stop_early and max_items"
            )
        if self.baseline and self.baseline == self.candidate:
            raise ValueError("the candidate and the baseline are the same model")
        return self

    @property
    def alpha(self) -> float:
        """A budget of looks shares the error rate between them, however many have been used."""
        return ALPHA / self.max_test_looks

    @property
    def is_staged(self) -> bool:
        """Whether a run that locks it is tested in stages."""
        return self.stop_early or self.max_items is not None

    @property
    def digest(self) -> str:
        return digest_of(self.model_dump(exclude_defaults=True))

    def added_to(self, locked: "Policy") -> list[Rule] | None:
        """Its further rules, or None if it differs in any other way. They can only withhold a
        pass, so the same predictions may be judged by them."""
        added = [rule for rule in self.rules if rule not in locked.rules]
        ranges = [(rule.metric, rule.range) for rule in locked.rules]
        # A range gives unscored items a worst case, in every rule on its metric.
        eases = any(
            rule.range and rule.metric in dict(ranges) and (rule.metric, rule.range) not in ranges
            for rule in added
        )
        is_kept = all(rule in self.rules for rule in locked.rules)
        is_alike = dict(self, rules=[]) == dict(locked, rules=[])
        return added if is_kept and is_alike and not eases else None

    def unsettled(self, findings: Iterable[Finding]) -> list[Reason]:
        """Each guess or overstatement on which a verdict by these rules would rest."""
        return [
            Reason.of("unsettled", kind=one.kind, words=one.message, remedy=one.remedy)
            for one in vouched(findings, self.allow)
            if one.bars(rule.metric for rule in self.rules)
        ]

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls.model_validate(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"The policy is not valid TOML: {error}.") from error
        except ValidationError as error:
            raise invalid("policy", error) from error


def policy_text(path: Path | str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the policy {path}: {error}.") from error

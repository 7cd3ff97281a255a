"""A release policy: the rules that a candidate must clear."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from evalharness.core.base import Record
from evalharness.core.digests import digest_of
from evalharness.core.errors import InputError, invalid, unknown

ABSOLUTE = ("at_least", "at_most")
RELATIVE = ("not_worse_by", "better_by", "increase_at_most", "decrease_at_most")


class _Strict(Record):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspelt_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given


class Rule(_Strict):
    metric: str
    at_least: float | None = None
    at_most: float | None = None
    not_worse_by: float | None = Field(None, ge=0)
    better_by: float | None = Field(None, ge=0)
    increase_at_most: float | None = Field(None, ge=0)
    decrease_at_most: float | None = Field(None, ge=0)
    by: str | None = None

    @property
    def bounds(self) -> dict[str, float]:
        given = {key: getattr(self, key) for key in ABSOLUTE + RELATIVE}
        return {key: bound for key, bound in given.items() if bound is not None}

    @model_validator(mode="after")
    def _needs_a_bound(self) -> Self:
        if not self.bounds:
            raise ValueError(f"a rule needs one of {', '.join(ABSOLUTE + RELATIVE)}")
        return self


class Policy(_Strict):
    candidate: str | None = None
    baseline: str | None = None
    max_test_looks: int = Field(1, ge=1)
    allow_unverified: bool = False
    allow_simulated: bool = False
    ledger: str | None = None
    rules: list[Rule] = []

    @model_validator(mode="after")
    def _can_decide(self) -> Self:
        if not self.rules:
            raise ValueError("a policy needs at least one [[rules]] table")
        relative = [key for rule in self.rules for key in rule.bounds if key in RELATIVE]
        if relative and not self.baseline:
            raise ValueError(f'{relative[0]} compares two models: add baseline = "NAME"')
        if self.baseline and self.baseline == self.candidate:
            raise ValueError("the candidate and the baseline are the same model")
        return self

    @property
    def digest(self) -> str:
        return digest_of(self.model_dump(exclude_defaults=True))

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"The policy is not valid TOML: {error}.") from error
        except ValidationError as error:
            raise invalid("policy", error) from error


def policy_text(path: Path | str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the policy {path}: {error}.") from error

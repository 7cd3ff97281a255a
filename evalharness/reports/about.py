"""What a run cannot know, and only a person can supply."""

import tomllib
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator

from evalharness.core import InputError, Record, unknown
from evalharness.core.errors import invalid

MISSING = "Missing"


def _statement(title: str) -> Any:
    return Field(None, title=title)


class About(Record):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: str | None = None
    """Of the system; it becomes the report's title."""
    purpose: str | None = _statement("Purpose")
    owner: str | None = _statement("Owner")
    organisation: str | None = _statement("Organisation")
    out_of_scope: str | None = _statement("Where not to use it")
    data_origin: str | None = _statement("Origin and labelling of the data")
    representativeness: str | None = _statement("How the data resembles real use")
    sensitive_attributes: str | None = _statement("Groups that matter, and safeguards")
    rationale: str | None = _statement("Why these metrics and thresholds")
    risks: str | None = _statement("Risks and foreseeable harms")
    oversight: str | None = _statement("Human oversight")
    other_testing: str | None = _statement("Other testing, data and access to the test set")
    assessors: str | None = _statement("Assessors and their independence")
    declared_accuracy: str | None = _statement("Accuracy declared to users")
    sign_off: str | None = _statement("Sign-off")
    developer: str | None = None
    evaluator_relationship: Literal["first_party", "third_party", "collaborative", "other"] = (
        "other"
    )
    deployment_type: Literal["self_deployed", "externally_managed", "unknown"] = "unknown"
    model_availability: Literal["open_weights", "closed_weights", "unknown"] = "unknown"

    @field_validator("sign_off", mode="before")
    @classmethod
    def _date_as_text(cls, given: Any) -> Any:
        return given.isoformat() if isinstance(given, date) else given

    @classmethod
    def read(cls, path: Path | str) -> Self:
        try:
            given = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"Cannot read {path} as TOML in UTF-8: {error}.") from error
        if misspelt := [key for key in given if key not in cls.model_fields]:
            raise unknown(f"key for {Path(path).name} called", misspelt[0], cls.model_fields)
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid(Path(path).name, error) from error

    def statement(self, key: str) -> str:
        return getattr(self, key) or MISSING


def statements() -> dict[str, str]:
    """The keys that a report shows, or shows as missing, with their titles."""
    return {key: field.title for key, field in About.model_fields.items() if field.title}

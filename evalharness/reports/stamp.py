"""All that a report depends on beside the run's folder. It travels inside the report."""

import base64
import re
from datetime import date
from typing import Self

from pydantic import Field

from evalharness.core import Record
from evalharness.decide import Verification
from evalharness.reports.about import About

_PREFIX = "evalharness-report:"


class Stamp(Record):
    format: str
    digest: str
    """Of the run's record."""
    file: str
    tools: str = Field(pattern=r"^evalharness \S+ (and vl-convert-python \S+|without charts)$")
    version: str = ""
    """Of the code that wrote it. Release 0.1.0 gave none."""
    written: date
    about: About
    model: int | None = Field(None, ge=0)
    """By its place in the run, since its name may hold a path."""
    by: list[str] = []
    details: bool = False
    looks: int | None = None
    """By the ledger on the day; None if it was not at hand."""
    signed: bool = False
    scorers_unchecked: bool = False
    verdict_unchecked: bool = False

    def fill(self, digest: str, verification: Verification) -> None:
        self.digest, self.signed = digest, verification.signed
        self.scorers_unchecked = verification.skipped("own scorers")

    @property
    def token(self) -> str:
        content = self.model_dump_json(exclude_defaults=True).encode()
        return _PREFIX + base64.urlsafe_b64encode(content).decode()

    @classmethod
    def found_in(cls, text: str) -> Self:
        """Raises `ValueError` if there is none. Every format puts it after the user's words."""
        *_, token = ["", *re.findall(f"{_PREFIX}([A-Za-z0-9_=-]+)", text)]
        return cls.model_validate_json(base64.urlsafe_b64decode(token))

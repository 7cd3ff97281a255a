"""What `verify` returns."""

from typing import Any, Literal, Self

from pydantic import Field, computed_field

from evalharness.core import InputError, Record, Result

OUTDATED = "The stored verdict is from an earlier release's methods, and is out of date."
NOT_JUDGED = "The stored verdict was not worked out again."


class Check(Record):
    name: str
    status: Literal["passed", "failed", "not checked"]
    reason: str

    @classmethod
    def of(cls, name: str, faults: list[str], otherwise: str) -> Self:
        """Failed, with the first few faults, or else passed."""
        if not faults:
            return cls(name=name, status="passed", reason=otherwise)
        rest = f"; and {len(faults) - 3:,} more" * (len(faults) > 3)
        reason = "; ".join(fault.rstrip(".") for fault in faults[:3])
        return cls(name=name, status="failed", reason=f"{reason}{rest}.")

    @classmethod
    def failure(cls, name: str, fault: str) -> Self:
        return cls.of(name, [fault], "")

    @classmethod
    def skipped(cls, name: str, reason: str) -> Self:
        return cls(name=name, status="not checked", reason=reason)

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    @property
    def is_outdated(self) -> bool:
        return self.reason.startswith(OUTDATED)

    @property
    def sentence(self) -> str:
        return f"{self.name.capitalize()}: {self.reason}"


class Verification(Result):
    subject: Literal["run", "release"] = Field("run", exclude=True)
    run: str
    checks: list[Check]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return not any(check.failed for check in self.checks)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def signed(self) -> bool:
        """Whether the key that was given vouches for the run."""
        return any(one.name == "signature" and one.status == "passed" for one in self.checks)

    @property
    def is_outdated(self) -> bool:
        return any(check.is_outdated for check in self.checks)

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 4

    @property
    def headline(self) -> str:
        if not self.ok:
            return f"MISMATCH: this {self.subject} cannot be relied on as it stands."
        told = f"CONSISTENT: the {self.subject} agrees with itself. "
        told += "Only a signature shows that it is unedited."
        if self.signed:
            told = (
                f"VERIFIED: the {self.subject} is consistent, and is as the key's holder signed it."
            )
        is_unjudged = any(NOT_JUDGED in check.reason for check in self.checks)
        return told + f" {OUTDATED}" * self.is_outdated + f" {NOT_JUDGED}" * is_unjudged

    def skipped(self, name: str) -> bool:
        """Whether that check could not be made. One that found an earlier method was made."""
        return any(
            one.name == name and one.status == "not checked" and not one.is_outdated
            for one in self.checks
        )

    def required(self) -> Self:
        """For a command that must stop on a mismatch."""
        if not self.ok:
            raise FailedVerification(self)
        return self

    def rows(self) -> list[dict[str, Any]]:
        return [check.model_dump() for check in self.checks]


class FailedVerification(InputError):
    """The evidence does not hold together, so nothing may be written from it."""

    def __init__(self, verification: Verification) -> None:
        self.verification = verification
        faults = [check.sentence for check in verification.checks if check.failed]
        named = f"{verification.subject.capitalize()} {verification.run}"
        lead = f"{named} fails verification, so nothing is written."
        super().__init__("\n".join([lead, *faults]))

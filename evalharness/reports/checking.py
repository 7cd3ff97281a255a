"""`report --check`: is this file what this run gives?"""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from evalharness.core import InputError, figure, listed
from evalharness.core.api import takes
from evalharness.core.commands import CheckReportOptions
from evalharness.core.version import code_version
from evalharness.decide import Check, Verification, stored_verdict
from evalharness.decide.verification.results import OUTDATED
from evalharness.decide.verification.seal import check_ledger
from evalharness.reports.dossier import Dossier, FailedVerification
from evalharness.reports.formats import FORMATS
from evalharness.reports.reporting import tools, verified
from evalharness.reports.stamp import Stamp
from evalharness.store.folder import read_document

_DECISION = re.compile(r"\b(PASS|FAIL|INCONCLUSIVE|INVALID)(?: EVIDENCE)?: ")
_FIGURE = re.compile(r"-?[\d.]+ \\?~?\[-?[\d.]+, -?[\d.]+\]")


class ReportCheck(Verification):
    @property
    def headline(self) -> str:
        if not self.ok:
            return (
                f"MISMATCH: this report cannot be relied on as an account of this {self.subject}."
            )
        caveat = (
            "" if self.signed else f" Only a signature shows that the {self.subject} is unedited."
        )
        caveat += f" {OUTDATED}" * any(check.is_outdated for check in self.checks)
        if any(check.name == "wording" for check in self.checks):
            return (
                f"PARTLY CHECKED: the report is from another release, and names this run.{caveat}"
            )
        return f"MATCH: the report is this {self.subject}'s, as far as the checks reach.{caveat}"


@takes(CheckReportOptions, "run", "file")
def check_report(options: CheckReportOptions) -> ReportCheck:
    """Verify the run, write its report again in memory, and compare that with `file`."""
    text, stamp = stamp_in(options.file)
    try:
        record, verification = verified(options)
    except FailedVerification as failure:
        return ReportCheck(**dict(failure.verification))
    checks, digest = verification.checks, read_document(record.path)["digest"]
    if digest != stamp.digest:
        fault = f"it is of another run, or of this one at another stage (digest {stamp.digest})"
        return ReportCheck(run=record.id, checks=[*checks, Check.of("report", [fault], "")])
    dossier = Dossier(record, stamp, options)
    true = FORMATS[stamp.format].write(dossier)
    faults = list(differences(text, true))
    if faults and (stamp.tools, stamp.version) != (tools(), code_version()):
        checks += _from_another_release(text, true, dossier)
    else:
        checks.append(Check.of("report", faults, f"It is what the run of digest {digest} gives."))
    checks += _claims(dossier, check_ledger(record, options.ledger)[1], verification.signed)
    return ReportCheck(run=record.id, checks=checks)


def stamp_in(file: Path | str) -> tuple[str, Stamp]:
    try:
        text = Path(file).read_text(encoding="utf-8-sig")
        return text, Stamp.found_in(text)
    except ValueError as error:
        raise InputError(
            f"{file} is not a report as evalharness wrote it. Give the original file, "
            "not a PDF or a copy saved from a browser."
        ) from error


def differences(given: str, true: str) -> Iterator[str]:
    """The first alone, since an added line would make every later one differ."""
    pairs = zip_longest(given.rstrip().split("\n"), true.rstrip().split("\n"), fillvalue="")
    for number, (theirs, ours) in enumerate(pairs, 1):
        if theirs != ours:
            letters = enumerate(zip_longest(theirs, ours))
            start = max(next(at for at, (one, two) in letters if one != two) - 20, 0)
            said, meant = (line[start : start + 50] for line in (theirs, ours))
            yield f"line {number} has {said!r} where the run gives {meant!r}"
            return


def _from_another_release(given: str, true: str, dossier: Dossier) -> Iterator[Check]:
    """Its wording cannot be made again, so it is held to what any release would have said."""
    faults, subject = [], dossier.subject
    verdicts = [one.verdict for one in (stored_verdict(dossier.run), dossier.verdict) if one]
    if (said := _DECISION.search(given)) and said[1].lower() not in verdicts:
        faults.append(f"it says {said[1]}, and the run's verdict is {[*verdicts, 'absent'][0]}")
    value = dossier.figure(subject, dossier.subject_split).value
    if value is not None and not any(map(given.__contains__, _spellings(value))):
        faults.append(f"it lacks {subject.name}'s {dossier.run.metric}, {figure(value)}")
    yield Check.of("report", faults, "Its digest, decision and main figure are the run's.")
    reason = f"Other code wrote it ({dossier.stamp.tools}), so the rest cannot be compared."
    if others := [one for one in dict.fromkeys(_FIGURE.findall(given)) if one not in true]:
        reason += f" These figures are not in today's report: {listed(others, 5)}."
    yield Check.skipped("wording", f"{reason} Check it with that release, or write it again.")


def _spellings(value: float) -> tuple[str, ...]:
    """As pages, CycloneDX and the other formats for machines give it."""
    return figure(value), f"{value:.8g}", repr(value)


def _claims(dossier: Dossier, looks: int | None, is_signed: bool) -> Iterator[Check]:
    """What the report says of things outside the run's folder, which it could have made up."""
    stamp = dossier.stamp
    if looks is not None and looks != stamp.looks:
        then, now = dossier.verdict, dossier.verdict_at(looks)
        if then and now and then.verdict != now.verdict:
            fault = f"by the ledger's count of {looks} the verdict is now {now.verdict}"
            yield Check.of("looks", [fault], "")
        elif stamp.looks is not None:
            fault = f"the report counts {stamp.looks} and the ledger {looks}. Write it again"
            yield Check.of("looks", [fault], "")
    elif looks is None and stamp.looks is not None:
        yield Check.skipped("looks", "The report's count needs the ledger: name it with --ledger.")
    if stamp.signed and not is_signed:
        yield Check.skipped("signer", "The report says that the run is signed: give --key.")
    if stamp.about.model_dump(exclude_defaults=True):
        yield Check.skipped("statements", "Purpose, sign-off and the like are their author's word.")

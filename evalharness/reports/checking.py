"""`report --check`: is this file what this run gives?"""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.api import takes
from evalharness.core.commands import CheckReportOptions
from evalharness.decide import Check, Verification
from evalharness.decide.verification.seal import check_ledger
from evalharness.reports.dossier import Dossier, FailedVerification
from evalharness.reports.formats import FORMATS
from evalharness.reports.reporting import tools, verified
from evalharness.reports.stamp import Stamp
from evalharness.store.folder import read_document


class ReportCheck(Verification):
    @property
    def headline(self) -> str:
        if not self.ok:
            return "MISMATCH: this report cannot be relied on as an account of this run."
        caveat = "" if self.signed else " Only a signature shows that the run is unedited."
        return f"MATCH: the report is this run's, as far as the checks above reach.{caveat}"


@takes(CheckReportOptions, "run", "file")
def check_report(options: CheckReportOptions) -> ReportCheck:
    """Verify the run, write its report again in memory, and compare that with `file`."""
    try:
        text = Path(options.file).read_text(encoding="utf-8-sig")
        stamp = Stamp.found_in(text)
    except ValueError as error:
        raise InputError(
            f"{options.file} is not a report as evalharness wrote it. Give the original file, "
            "not a PDF or a copy saved from a browser."
        ) from error
    try:
        record, verification = verified(options)
    except FailedVerification as failure:
        return ReportCheck(**dict(failure.verification))
    checks, digest = verification.checks, read_document(record.path)["digest"]
    if digest != stamp.digest:
        fault = f"it is of another run, or of this one at another stage (digest {stamp.digest})"
        return ReportCheck(run=record.id, checks=[*checks, Check.of("report", [fault], "")])
    dossier = Dossier(record, stamp, options)
    faults = list(_differences(text, FORMATS[stamp.format].write(dossier)))
    if faults and stamp.tools != tools():
        faults.insert(0, f"it was written with {stamp.tools}: install those and check again")
    checks.append(Check.of("report", faults, f"It is what the run of digest {digest} gives."))
    checks += _claims(dossier, check_ledger(record, options.ledger)[1], verification.signed)
    return ReportCheck(run=record.id, checks=checks)


def _differences(given: str, true: str) -> Iterator[str]:
    """The first alone, since an added line would make every later one differ."""
    pairs = zip_longest(given.rstrip().split("\n"), true.rstrip().split("\n"), fillvalue="")
    for number, (theirs, ours) in enumerate(pairs, 1):
        if theirs != ours:
            letters = enumerate(zip_longest(theirs, ours))
            start = max(next(at for at, (one, two) in letters if one != two) - 20, 0)
            said, meant = (line[start : start + 50] for line in (theirs, ours))
            yield f"line {number} has {said!r} where the run gives {meant!r}"
            return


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

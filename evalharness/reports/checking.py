"""`report --check`: is this file what this run, or this release, gives?"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Self

from evalharness.core import Estimate, InputError, figure, listed
from evalharness.core.commands import CheckReportOptions
from evalharness.core.version import code_version
from evalharness.decide import Check, FailedVerification, Verification, stored_verdict
from evalharness.decide.verification.results import OUTDATED
from evalharness.decide.verification.seal import looks_today
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats import FORMATS
from evalharness.reports.reporting import tools, verified
from evalharness.reports.stamp import Stamp
from evalharness.store.folder import read_document

_DECISION = re.compile(r"\b(PASS|FAIL|INCONCLUSIVE|INVALID)(?: EVIDENCE)?: ")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
_FIGURE = re.compile(r"-?[\d.]+ \\?~?\[-?[\d.]+, -?[\d.]+\]")


class ReportCheck(Verification):
    @property
    def headline(self) -> str:
        what = self.subject
        if not self.ok:
            return f"MISMATCH: this report cannot be relied on as an account of this {what}."
        caveat = "" if self.signed else f" Only a signature shows that the {what} is unedited."
        caveat += f" {OUTDATED}" * self.is_outdated
        if self.skipped("wording"):
            return f"PARTLY CHECKED: other code wrote the report, which names this {what}.{caveat}"
        return f"MATCH: the report is this {what}'s, as far as the checks reach.{caveat}"

    @classmethod
    def after(cls, verification: Verification, *checks: Check) -> Self:
        return cls(**dict(verification) | {"checks": [*verification.checks, *checks]})


def check_run_report(options: CheckReportOptions) -> ReportCheck:
    text, stamp = stamp_in(options.file)
    try:
        record, verification = verified(options)
    except FailedVerification as failure:
        return ReportCheck.after(failure.verification)
    if read_document(record.path)["digest"] != stamp.digest:
        fault = f"it is of another run, or of this one at another stage (digest {stamp.digest})"
        return ReportCheck.after(verification, Check.failure("report", fault))
    dossier = Dossier(record, stamp, options)
    verdicts = [one.verdict for one in (stored_verdict(record), dossier.verdict) if one]
    main = dossier.figure(dossier.subject, dossier.subject_split)
    figures = {f"{dossier.subject.name}'s {record.metric}": main}
    true = FORMATS[stamp.format].write(dossier)
    found = compared(text, true, stamp, verification, verdicts, figures)
    return ReportCheck.after(found, *_looks(dossier, looks_today(record, options.ledger)[1]))


def compared(
    given: str,
    true: str,
    stamp: Stamp,
    verification: Verification,
    verdicts: Sequence[str],
    figures: dict[str, Estimate],
) -> ReportCheck:
    """A report's text against today's. One that other code wrote cannot be made again, so it is
    held to what any release would have said: one of the `verdicts`, and the main `figures`."""
    faults = list(_differences(given, true))
    if faults and (stamp.tools, stamp.version) != (tools(), code_version()):
        faults = list(_contradictions(given, true, verdicts, figures))
        reason = f"Other code wrote it ({stamp.tools}), so the rest cannot be compared."
        if others := [one for one in dict.fromkeys(_FIGURE.findall(given)) if one not in true]:
            reason += f" These figures are not in today's report: {listed(others, 5)}."
        checks = [
            Check.of("report", faults, "Its digest, decision and main figures are as stored."),
            Check.skipped("wording", f"{reason} Check it with that release, or write it again."),
        ]
    else:
        told = f"It is what the {verification.subject} of digest {stamp.digest} gives."
        checks = [Check.of("report", faults, told)]
    if stamp.signed and not verification.signed:
        checks.append(Check.skipped("signer", "The report says that it is signed: give --key."))
    if stamp.about.model_dump(exclude_defaults=True):
        told = "Purpose, sign-off and the like are their author's word."
        checks.append(Check.skipped("statements", told))
    return ReportCheck.after(verification, *checks)


def stamp_in(file: Path | str) -> tuple[str, Stamp]:
    try:
        text = Path(file).read_text(encoding="utf-8-sig")
        return text, Stamp.found_in(text)
    except ValueError as error:
        raise InputError(
            f"{file} is not a report as evalharness wrote it. Give the original file, "
            "not a PDF or a copy saved from a browser."
        ) from error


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


def _contradictions(
    given: str, true: str, verdicts: Sequence[str], figures: dict[str, Estimate]
) -> Iterator[str]:
    if (said := _DECISION.search(given)) and said[1].lower() not in verdicts:
        yield f"it says {said[1]}, and the verdict is {[*verdicts, 'absent'][0]}"
    ours, theirs = (set(_NUMBER.findall(text)) for text in (true, given))
    for name, found in figures.items():
        if (value := found.value) is not None:
            # As pages, CycloneDX and the other formats for machines give it.
            spellings = {figure(value), f"{value:.8g}", repr(value)}
            if spellings & ours and not spellings & theirs:
                yield f"it lacks {name}, {figure(value)}"


def _looks(dossier: Dossier, looks: int | None) -> Iterator[Check]:
    """The report's count comes from outside the run's folder, so it could have been made up."""
    stamp = dossier.stamp
    if looks is not None and looks != stamp.looks:
        then, now = dossier.verdict, dossier.verdict_at(looks)
        if then and now and then.verdict != now.verdict:
            fault = f"by the ledger's count of {looks} the verdict is now {now.verdict}"
            yield Check.failure("looks", fault)
        elif stamp.looks is not None:
            fault = f"the report counts {stamp.looks} and the ledger {looks}. Write it again"
            yield Check.failure("looks", fault)
    elif looks is None and stamp.looks is not None:
        yield Check.skipped("looks", "The report's count needs the ledger: name it with --ledger.")

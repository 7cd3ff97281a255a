"""How a run stands now: by its files, by the ledger, and by the gate's own judgement.

Each answer is kept until a file that it rests on changes. The list of runs shows what is known
before pandas is loaded, so what finds out more is imported when it is called.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from evalharness.core import InputError
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.decide import Check, Verdict, stored_verdict
from evalharness.layout.table import Tag, tag
from evalharness.store import read_run
from evalharness.viewer.library import ListedRun, outdated

T = TypeVar("T")
_MOST_ROWS_JUDGED_QUICKLY = 10_000
_NEEDS_MORE = "the viewer cannot judge it again from the run's folder alone"
_NO_LEDGER = "the ledger that counts later looks is not at hand"


class Judgement(NamedTuple):
    verdict: Verdict | None = None
    stale: str | None = None
    """Why it does not hold."""
    doubt: str | None = None
    """Why it is not known whether it holds."""


class Standing(NamedTuple):
    faults: list[str]
    looks: int | None
    """At its test rows, by any run. None if that is unknown."""
    judgement: Judgement


def faults_of(entry: ListedRun) -> list[str]:
    """Why its figures cannot be relied on."""
    from evalharness.store.predictions import intact

    def find() -> list[str]:
        # Reading the whole record would be slow, and only its files matter here.
        run = Run.model_construct(id=entry.id, path=entry.folder, files=entry.files)  # type: ignore[call-arg]
        found = [entry.fault] if entry.fault else []
        for name in (name for name in run.files if name.endswith(".parquet")):
            try:
                intact(run, name)
            except InputError:
                found.append(f"{name} is missing or has changed.")
        return found

    return _kept(entry, "faults", entry.files_stamp, find)


def standing_of(entry: ListedRun) -> Standing:
    files = entry.files_stamp

    def find() -> Standing:
        run, faults = read_run(entry.folder), faults_of(entry)
        ledger, looks = _by_ledger(run, is_sound=not faults)
        stamp = files, looks, ledger.status
        judged = _kept(entry, "judgement", stamp, lambda: _judged(run, faults, ledger, looks))
        return Standing(faults, looks, judged)

    return _kept(entry, "standing", (files, entry.ledger_stamp), find)


def known_standing(entry: ListedRun) -> Standing | None:
    """If it has been worked out, and nothing has changed since."""
    stamp, found = entry.known.get("standing", (None, None))
    return found if found and stamp == (entry.files_stamp, entry.ledger_stamp) else None


def is_quick(entry: ListedRun) -> bool:
    """Whether a list may wait for its standing."""
    is_small = entry.rows <= _MOST_ROWS_JUDGED_QUICKLY
    return is_small or not entry.verdict or "judgement" in entry.known


def seal_of(entry: ListedRun, standing: Standing | None) -> Tag | None:
    if not (entry.seal and entry.summary):
        return None
    now, then = standing and standing.looks, entry.summary.test_looks
    looks = max(now or 0, then)
    if entry.seal == "no test set" or (entry.seal == "unverified" and looks < 2):
        return tag(entry.seal)
    told = f"{looks} look{'s' * (looks > 1)}{' by other runs' * (not then)}" if looks else "sealed"
    if now is None:
        return Tag(f"{told}, unchecked")
    return Tag(told, "warn" if looks > min(then, 1) else tag(told).tone)


def verdict_of(entry: ListedRun, standing: Standing | None) -> Tag | None:
    """Anyone can edit a stored verdict, so one that was not judged again gets no colour."""
    if not entry.verdict:
        return None
    if entry.verdict == "stale" or (standing and standing.judgement.stale):
        return tag("stale")
    is_checked = standing and not standing.judgement.doubt
    return tag(entry.verdict) if is_checked else Tag(f"{entry.verdict}, unchecked")


def _kept(entry: ListedRun, name: str, stamp: Hashable, find: Callable[[], T]) -> T:
    known = entry.known.get(name)
    if known is None or known[0] != stamp:
        known = entry.known[name] = stamp, find()
    return known[1]


def _by_ledger(run: Run, is_sound: bool) -> tuple[Check, int | None]:
    from evalharness.decide.verification.seal import looks_today

    try:
        return looks_today(run, is_sound=is_sound)
    except InputError as error:
        return Check.skipped("ledger", str(error)), None


def _judged(run: Run, faults: list[str], ledger: Check, looks: int | None) -> Judgement:
    from evalharness.decide.verification.integrity import check_contents, guarded
    from evalharness.decide.verification.verdicts import check_verdict, has_outlived_its_fault

    try:
        stored = stored_verdict(run)
    except InputError as error:
        return Judgement(stale=str(error))
    if stored is None:
        return Judgement()
    # Data that is said to be in memory is not looked for, so no rule's slices can read it.
    source = run.source.model_copy(update={"in_memory": ["data"]})
    run = run.model_copy(update={"source": source})
    failed = faults or [one.sentence for one in (*check_contents(run), ledger) if one.failed]
    if failed:
        told = f"The gate would now find the evidence invalid. {failed[0]}"
        return Judgement(stored, None if stored.verdict == "invalid" else told)
    if stale := outdated(run, stored):
        return Judgement(stored, stale)
    looks = looks if run.openings or looks is None else 0  # as the gate counts while it is sealed
    (check,) = guarded("verdict", lambda: [check_verdict(run, looks)])
    if check.failed:
        return Judgement(stored, f"It does not follow from the run: {check.reason}")
    if check.is_outdated or has_outlived_its_fault(stored):
        return Judgement(stored, check.reason)
    if run.ledger and looks is None:
        return Judgement(stored, doubt=_NO_LEDGER)
    if looks != stored.test_looks:
        return _at_todays_count(run, stored, looks)
    return Judgement(stored, doubt=_NEEDS_MORE if check.status == "not checked" else None)


def _at_todays_count(run: Run, stored: Verdict, looks: int | None) -> Judgement:
    """A policy may allow for the further looks."""
    from evalharness.decide.judging import judge

    assert stored.policy
    try:
        fresh = judge(run, stored.policy.name, stored.policy.text, looks, [], None, stored.may_add)
    except InputError:
        return Judgement(stored, doubt=_NEEDS_MORE)
    if fresh.verdict == stored.verdict:
        return Judgement(fresh.model_copy(update={"time": stored.time}))
    why = " ".join(map(Reason.sentence, fresh.objections))
    return Judgement(stored, f"The gate would now say {fresh.verdict}. {why}".strip())

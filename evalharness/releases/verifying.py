"""`verify` and `sign`, of a release."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalharness.core import InputError, listed
from evalharness.core.commands import CheckOptions, SignOptions
from evalharness.core.digests import file_digest
from evalharness.core.policy import VERDICT_FILE
from evalharness.decide import attestation
from evalharness.decide.named_code import load_scorers
from evalharness.decide.verification.integrity import Inspection, guarded, inspect_run
from evalharness.decide.verification.results import Check, Verification
from evalharness.decide.verification.verdicts import MISWORDED, check_against, is_as_worded
from evalharness.releases.file import ReleaseFile
from evalharness.releases.judging import conclude, ledger_named, without_results
from evalharness.releases.listing import OVERRULED, overruled
from evalharness.releases.record import Release, TaskRecord, read_release
from evalharness.releases.verdict import ReleaseVerdict, TaskVerdict
from evalharness.store.folder import RECORD, RELEASE


def verify_release(
    release: Release, options: CheckOptions, key: Path | str | None = None
) -> Verification:
    load_scorers(options.scorers)
    checks = guarded("record", lambda: [_check_record(release)])
    found: dict[str, Inspection] = {}
    for task in release.tasks:
        if task.state != "done":
            checks.append(Check.skipped(f"task {task.name}", "It has no results."))
        elif fault := release.mismatch(task):
            checks.append(Check.failure(f"task {task.name}", fault))
        else:
            folder = release.folder_of(task).resolve()
            found[task.name] = inspect_run(folder, folder.parent, ledger_named(folder, options))
            checks.append(_summary(task, found[task.name]))
    checks += _unchecked(found)
    if not any(check.failed for check in checks):
        checks += guarded("verdict", lambda: [_check_verdict(release, found, options)])
    checks += attestation.check_signature(release.path, key, _check_statement)
    return Verification(subject="release", run=release.id, checks=checks)


def standing(
    release: Release, options: CheckOptions, key: Path | str | None = None
) -> tuple[ReleaseVerdict, Verification]:
    """The stored verdict, if it is the one that a gate would give now. Nothing else goes out."""
    found = verify_release(release, options, key).required()
    check = next(check for check in found.checks if check.name == "verdict")
    if check.status != "passed" or not (verdict := ReleaseVerdict.stored_in(release.path)):
        raise InputError(f"The verdict on release {release.id} is not confirmed. {check.reason}")
    return verdict, found


def sign_release(release: Release, options: SignOptions) -> Path:
    if release.is_packed:
        raise InputError("A packed file is not changed. Sign the release, then pack it again.")
    private = attestation.read_key(options.key, private=True)
    verdict = standing(release, options)[0]
    tests = [
        (f"{task.name}: {row.get('rule', 'it is judged')}{task.of_positive}", row["outcome"])
        for task in verdict.tasks
        for row in task.rows() or [{"outcome": task.verdict}]
    ]
    tests += [attestation.INVALID] * bool(verdict.objections)
    configuration = {"policy": release.policy}
    statement = attestation.stated_result(_subjects(release), configuration, verdict.verdict, tests)
    return attestation.write_signed(statement, private, release.path)


def _subjects(release: Release) -> dict[str, str]:
    """A run's record holds the digests of its other files, its tested model among them."""
    done = (task for task in release.tasks if task.state == "done")
    files = {f"{task.run}/{RECORD}": release.folder_of(task) / RECORD for task in done}
    files = {RELEASE: release.path / RELEASE} | files
    return {name: file_digest(path) for name, path in files.items() if path.is_file()}


def _check_statement(folder: Path, signed: dict[str, Any], signer: str) -> list[Check]:
    release = read_release(folder)
    if signed["subject"] != attestation.described(_subjects(release)):
        return [Check.failure("signature", "the release has changed since it was signed")]
    result, stored = signed["predicate"]["result"], ReleaseVerdict.stored_in(release.path)
    is_same = stored and result == attestation.result_of(stored.verdict)
    faults = [f"it says {result}, which is not the stored verdict"] * (not is_same)
    return [Check.of("signature", faults, f"{signer} signed this very release, as {result}.")]


def _check_record(release: Release) -> Check:
    faults = [f"{RELEASE} does not match its digest"] * (not release.is_unaltered)
    file = ReleaseFile.parse(release.text)
    written = [(one.name, (file.policy | one.policy).get("rules")) for one in file.tables]
    judged = [
        (one.name, one.policy.model_dump(exclude_unset=True)["rules"]) for one in release.tasks
    ]
    faults += ["its tasks and rules are not those of the locked file"] * (written != judged)
    return Check.of("record", faults, f"{RELEASE} matches its digest and the locked file.")


def _summary(task: TaskRecord, found: Inspection) -> Check:
    faults = [check.sentence for check in found.checks if check.failed]
    passed = listed(check.name for check in found.checks if check.status == "passed")
    return Check.of(f"task {task.name}", faults, f"Run {task.run} is the one recorded: {passed}.")


def _unchecked(found: dict[str, Inspection]) -> Iterator[Check]:
    """Once for each kind of thing, however many tasks lack it."""
    lacking: dict[str, dict[str, str]] = {}
    for name, one in found.items():
        for check in one.checks:
            if check.status == "not checked":
                lacking.setdefault(check.name, {})[name] = check.reason
    for kind, reasons in lacking.items():
        yield Check.skipped(kind, f"Of {listed(reasons, 4)}. {next(iter(reasons.values()))}")


def _check_verdict(release: Release, found: dict[str, Inspection], options: CheckOptions) -> Check:
    stored = ReleaseVerdict.stored_in(release.path)
    if stored is None:
        return Check.skipped("verdict", "This release has not been gated.")
    if [task.name for task in stored.tasks] != [task.name for task in release.tasks]:
        return Check.failure("verdict", "its tasks are not the release's")
    if stored.verdict != "invalid" and (later := overruled(release)):
        return Check.failure("verdict", f"it no longer holds. {later[0].sentence()} Gate again")
    later = [why for why in stored.objections if why.code == OVERRULED]
    fresh = conclude(release, stored.tasks, later)
    faults = ["it does not follow from the record and its tasks"] * (
        stored.substance != fresh.substance
    )
    if stored.version == fresh.version:
        faults += [MISWORDED] * (not is_as_worded(stored, release.path / VERDICT_FILE))
        faults += ["its notes are not the release's"] * (stored.timeless != fresh.timeless)
    checks = {
        task.name: _check_task(release, task, judged, found.get(task.name), options)
        for task, judged in zip(release.tasks, stored.tasks, strict=True)
    }
    faults += [f"{name}: {check.reason}" for name, check in checks.items() if check.failed]
    for name, check in () if faults else checks.items():
        if check.status != "passed":
            told = check.reason if check.is_outdated else f"{name}: {check.reason}"
            return Check.skipped("verdict", told)
    told = f"The stored verdict, {stored.verdict}, follows from the evidence and the locked file."
    return Check.of("verdict", faults, told)


def _check_task(
    release: Release,
    task: TaskRecord,
    stored: TaskVerdict,
    found: Inspection | None,
    options: CheckOptions,
) -> Check:
    if found is None or found.run is None:
        absence = without_results(release, task)
        is_true = absence and absence.verdict == stored.verdict and not stored.rules
        return Check.of("verdict", ["it has no results"] * (not is_true), "")
    if stored.verdict != "invalid" and not (
        stored.policy and stored.policy.text == task.policy_text
    ):
        return Check.failure("verdict", "it was judged by another policy")
    if stored.verdict != "invalid" and (found.looks or 0) > task.policy.max_test_looks:
        fault = (
            f"its test items have now had {found.looks} looks, so it no longer holds. Gate again"
        )
        return Check.failure("verdict", fault)
    return check_against(found.run, stored.of_run, found.looks, options)

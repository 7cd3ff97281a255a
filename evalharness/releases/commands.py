"""The public commands that take a release as well as a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalharness.core import InputError, listed
from evalharness.core.api import checked, takes
from evalharness.core.commands import (
    CheckOptions,
    CheckReportOptions,
    GateOptions,
    Inputs,
    ModelInputs,
    ReportOptions,
    SignOptions,
    VerifyOptions,
    Workers,
)
from evalharness.releases.options import PackOptions
from evalharness.releases.packing import opened, write_pack
from evalharness.releases.record import Release, find_release, read_release
from evalharness.store.outputs import check_destination

if TYPE_CHECKING:
    from evalharness.decide import Verdict, Verification

_OF_A_RUN = ("policy", "replay", "model", "by")
"""Not the data, which a rule that was added on a column that its run did not keep needs."""


@contextmanager
def _subject(options: CheckOptions) -> Iterator[Release | None]:
    with opened(options.run, options.log_dir) as release:
        if release and (idle := [key for key in _OF_A_RUN if getattr(options, key, None)]):
            raise InputError(
                f"{release.id} is a release, whose file is locked, and {listed(idle)} is for a "
                "single run. Leave it out, or name a task's run by its id."
            )
        yield release


@checked
def load_release(release: Path | str = "latest", log_dir: Path | str | None = None) -> Release:
    r"""A stored release, as it now stands on disk.

    >>> tasks = '[[tasks]]\nname = "wine"\nrun = "wine"\noptions.learners = ["logistic"]\n'
    >>> rules = 'rules = [{ metric = "accuracy", at_least = 0.7 }]'
    >>> _ = Path("release.toml").write_text(f'name = "v2"\ncandidate = "logistic"\n{tasks}{rules}')
    >>> _ = evalharness.release("release.toml")
    >>> evalharness.load_release("latest").name
    'v2'
    """
    return read_release(find_release(release, log_dir) or _no_release(release))


def _no_release(given: object) -> Any:
    raise InputError(f"{given} is no release. `evalharness list releases` gives their ids.")


@takes(GateOptions, "run", "policy", "ledger")
def gate(options: GateOptions) -> "Verdict | Any":
    """Judge a run by a policy file, by default the one that it locked, or a release by its file.

    The evidence is verified first, and the verdict is stored beside it.

    >>> _ = Path("policy.toml").write_text('rules = [{ metric = "accuracy", at_least = 0.7 }]')
    >>> run = evalharness.run("wine", learners=["logistic"], policy="policy.toml", test=True)
    >>> evalharness.gate(run).verdict
    'pass'
    """
    from evalharness.decide.gating import gate_run
    from evalharness.releases.judging import gate_release

    with _subject(options) as release:
        return gate_release(release, lambda _: options) if release else gate_run(options)


@takes(VerifyOptions, "run", "replay", "key")
def verify(options: VerifyOptions) -> "Verification":
    """Check every digest, figure and opening of a run or a release, and say what could not be.

    `key` is the signer's public key. `replay` refits a run's learners from the data.

    >>> run = evalharness.run("wine", learners=["logistic"], test=True)
    >>> evalharness.verify(run).ok
    True
    """
    from evalharness.decide.verification.verify import verify_run
    from evalharness.releases.verifying import verify_release

    with _subject(options) as release:
        if release:
            return verify_release(release, options, options.key)
    given, used = options.given(ModelInputs, Workers), (*Inputs.model_fields, "observer")
    if not options.replay and (idle := [key for key in given if given[key] and key not in used]):
        raise InputError(f"Only a replay uses {listed(idle)}. Add --replay.")
    return verify_run(options.run, options, options.key, options if options.replay else None)


@takes(SignOptions, "run", "key")
def sign(options: SignOptions) -> Path:
    """Verify a run or a release, sign it and its verdict, and return the attestation's path.

    >>> run = evalharness.run("wine", learners=["logistic"], test=True)
    >>> public = evalharness.generate_key("release.key")
    >>> _ = evalharness.sign(run, "release.key")
    >>> evalharness.verify(run, key=public).ok
    True
    """
    from evalharness.decide.signing import sign_run
    from evalharness.releases.verifying import sign_release

    with _subject(options) as release:
        return sign_release(release, options) if release else sign_run(options)


@takes(ReportOptions, "run", "out", "format")
def report(options: ReportOptions) -> Path:
    """Verify a run or a release, then write its report. Raises `FailedVerification` and writes
    nothing if the evidence does not hold together.

    `about` is a TOML file of what only a person can supply. `model` is the one of a run to
    describe in full. `details` adds what may reveal the data or the machine: fitted rules, quoted
    cells, row numbers and the command line.

    >>> run = evalharness.run("wine", learners=["logistic"], test=True)
    >>> evalharness.report(run, "wine.md").name
    'wine.md'
    """
    from evalharness.releases.reporting import report_release
    from evalharness.reports.reporting import report_run

    with _subject(options) as release:
        return report_release(release, options) if release else report_run(options)


@takes(CheckReportOptions, "run", "file")
def check_report(options: CheckReportOptions) -> "Verification":
    """Verify a run or a release, write its report again in memory, and compare that with `file`.

    >>> run = evalharness.run("wine", learners=["logistic"], test=True)
    >>> evalharness.check_report(run, evalharness.report(run, "wine.md")).ok
    True
    """
    from evalharness.releases.reporting import check_release_report
    from evalharness.reports.checking import check_run_report

    with _subject(options) as release:
        return check_release_report(release, options) if release else check_run_report(options)


@takes(PackOptions, "run", "out")
def pack(options: PackOptions) -> Path:
    r"""Verify a release, and write it with its runs as one zip file.

    >>> tasks = '[[tasks]]\nname = "wine"\nrun = "wine"\noptions.learners = ["logistic"]\n'
    >>> rules = 'rules = [{ metric = "accuracy", at_least = 0.7 }]'
    >>> _ = Path("release.toml").write_text(f'name = "v2"\ncandidate = "logistic"\n{tasks}{rules}')
    >>> verdict = evalharness.release("release.toml")
    >>> evalharness.pack(verdict.release, "v2.zip").name
    'v2.zip'
    """
    from evalharness.releases.verifying import standing

    out = Path(options.out)
    if out.suffix != ".zip":
        raise InputError(f"A packed release is a zip file. Call it {out.stem}.zip.")
    with _subject(options) as release:
        standing(release or _no_release(options.run), options)
        check_destination(out, dict(options), is_data=True)
        write_pack(release, out)  # type: ignore[arg-type]
    return out

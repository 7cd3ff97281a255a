"""`report`: a run as one document that a reviewer can file."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from evalharness.core import InputError, __version__, listed
from evalharness.core.api import takes
from evalharness.core.commands import CheckReportOptions, ReportOptions
from evalharness.core.run import Run
from evalharness.core.version import code_version
from evalharness.decide import Verification, stored_verdict
from evalharness.decide.verification.seal import check_ledger
from evalharness.decide.verification.verify import verify_first
from evalharness.layout.charts.style import can_draw
from evalharness.reports.about import About
from evalharness.reports.dossier import Dossier, FailedVerification
from evalharness.reports.formats import FORMATS
from evalharness.reports.stamp import Stamp
from evalharness.store import load_complete_run
from evalharness.store.folder import read_document
from evalharness.store.outputs import check_destination, write_output


@takes(ReportOptions, "run", "out", "format")
def report(options: ReportOptions) -> Path:
    """Verify a run, then write its report. Raises `FailedVerification` and writes nothing if
    the run does not hold together.

    `about` is a TOML file of what only a person can supply. `model` is the one to describe in
    full. `details` adds what may reveal the data or the machine: fitted rules, quoted cells, row
    numbers and the command line.
    """
    out, about, model = Path(options.out), options.about, options.model
    name = options.format or format_of(out)
    chosen = FORMATS[name]
    statements = About.read(about) if about else About()
    record, verification = verified(options)
    check_destination(out, dict(options))
    if not record.scored_splits:
        raise InputError(f"Run {record.id} has no figures to report.")
    if model and not record.model(model).metrics:
        raise InputError(f"{model} has no figures in run {record.id}. Name another --model.")
    unchecked = {
        one.name
        for one in verification.checks
        if one.status == "not checked" and not one.is_outdated
    }
    stamp = Stamp(
        format=name,
        digest=read_document(record.path)["digest"],
        file=out.name,
        tools=tools(),
        version=code_version(),
        written=datetime.now(UTC).date(),
        about=About(**statements.model_dump(include=chosen.about)),
        model=record.models.index(record.model(model)) if model else None,
        by=options.by,
        details=options.details,
        looks=check_ledger(record, options.ledger)[1],
        signed=verification.signed,
        scorers_unchecked="own scorers" in unchecked,
        verdict_unchecked="verdict" in unchecked and stored_verdict(record) is not None,
    )
    dossier = Dossier(record, stamp, options)
    if options.by and dossier.comparison is None:
        raise InputError("--by cannot slice a study, a fit, or a metric that needs --scorer.")
    content = chosen.write(dossier).encode()
    write_output(out, content)
    return out


def verified(options: ReportOptions | CheckReportOptions) -> tuple[Run, Verification]:
    verification = verify_first(options, options.run, options.key)
    if not verification.ok:
        raise FailedVerification(verification)
    # `latest` may have moved on since it was verified.
    same = verification.run if options.run == "latest" else options.run
    return load_complete_run(same, options.log_dir), verification


def tools() -> str:
    charts = f"and vl-convert-python {version('vl-convert-python')}"
    return f"evalharness {__version__} {charts if can_draw() else 'without charts'}"


def format_of(out: Path) -> str:
    for name, found in FORMATS.items():
        if out.name.lower().endswith(found.suffixes):
            return name
    raise InputError(f"The name {out.name} gives no format. Add --format: {listed(FORMATS)}.")

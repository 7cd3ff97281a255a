"""`report`: a run as one document that a reviewer can file."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from evalharness.core import InputError, __version__
from evalharness.core.commands import CheckReportOptions, ReportOptions
from evalharness.core.run import Run
from evalharness.core.version import code_version
from evalharness.decide import Verification, stored_verdict
from evalharness.decide.verification.seal import looks_today
from evalharness.decide.verification.verify import verify_run
from evalharness.layout.charts.style import can_draw
from evalharness.reports.about import About
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats import FORMATS
from evalharness.reports.stamp import Stamp
from evalharness.store import load_complete_run
from evalharness.store.folder import read_document
from evalharness.store.outputs import check_destination, format_of, write_output


def report_run(options: ReportOptions) -> Path:
    stamp, model = blank_stamp(options), options.model
    record, verification = verified(options)
    if not record.scored_splits:
        raise InputError(f"Run {record.id} has no figures to report.")
    if model and not record.model(model).metrics:
        raise InputError(f"{model} has no figures in run {record.id}. Name another --model.")
    stamp.fill(read_document(record.path)["digest"], verification)
    stamp.model = record.models.index(record.model(model)) if model else None
    stamp.looks = looks_today(record, options.ledger)[1]
    stamp.verdict_unchecked = verification.skipped("verdict") and bool(stored_verdict(record))
    dossier = Dossier(record, stamp, options)
    if options.by and dossier.comparison is None:
        raise InputError("--by cannot slice a study, a fit, or a metric that needs --scorer.")
    return write_output(Path(options.out), FORMATS[stamp.format].write(dossier).encode())


def blank_stamp(options: ReportOptions) -> Stamp:
    """What the options alone decide, so that a mistake in them is met before verifying."""
    out = Path(options.out)
    name = options.format or format_of(out, FORMATS)
    kept = FORMATS[name].about
    about = About.read(options.about) if options.about else About()
    check_destination(out, dict(options))
    return Stamp(
        format=name,
        digest="",
        file=out.name,
        tools=tools(),
        version=code_version(),
        written=datetime.now(UTC).date(),
        about=About(**about.model_dump(include=kept)),
        by=options.by,
        details=options.details,
    )


def verified(options: ReportOptions | CheckReportOptions) -> tuple[Run, Verification]:
    verification = verify_run(options.run, options, options.key).required()
    # `latest` may have moved on since it was verified.
    same = verification.run if options.run == "latest" else options.run
    return load_complete_run(same, options.log_dir), verification


def tools() -> str:
    charts = f"and vl-convert-python {version('vl-convert-python')}"
    return f"evalharness {__version__} {charts if can_draw() else 'without charts'}"

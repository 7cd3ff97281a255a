"""`compare`, `gate`, `release`, `verify`, `sign`, `pack` and `keygen`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Exit, Option

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_json, print_table, print_written, say, verbatim

if TYPE_CHECKING:
    from evalharness.decide import Verification

_COLOURS = {"pass": "green", "inconclusive": "yellow", "fail": "red", "invalid": "red"}
_Markdown = Annotated[
    Path | None, Option(metavar="FILE", help="Write the verdict for a pull request.")
]
_Junit = Annotated[Path | None, Option(metavar="FILE", help="Write it as JUnit XML.")]


@command("core.commands:CompareOptions", "compare latest --baseline tree --by sex")
def compare(options: Given, json: bool) -> None:
    """Paired differences between models, in one run or several."""
    from evalharness.cli.comparisons import print_comparison

    found = with_progress(evalharness.compare, *options.pop("runs"), **options)
    if json:
        print_json(found)
    else:
        print_comparison(found)


@command("core.commands:GateOptions", "gate latest --policy policy.toml --junit gate.xml")
def gate(options: Given, json: bool, markdown: _Markdown = None, junit: _Junit = None) -> None:
    """Judge a run or a release by its policy.

    Exits 0 for a pass, 1 for a fail, 3 if inconclusive and 4 on invalid evidence.
    """
    _decide(evalharness.gate, options, json, markdown, junit)


@command("releases.options:ReleaseOptions", "release release.toml --junit gate.xml")
def release(options: Given, json: bool, markdown: _Markdown = None, junit: _Junit = None) -> None:
    """Run several tasks, and give one verdict.

    The same command resumes. Exit codes are as for `gate`.
    """
    from evalharness.cli.summary import print_place
    from evalharness.core import InputError
    from evalharness.store import log_folder

    if not json:
        print_place(log_folder(options.get("log_dir")))
    if not options.get("plan"):
        _decide(evalharness.release, options, json, markdown, junit)
    if markdown or junit:
        raise InputError("A plan has no verdict to write. Leave out --markdown and --junit.")
    plan = with_progress(evalharness.release, **options)
    if json:
        print_json(plan)
    for table in [] if json else plan.tables():
        print_table(table)


def _decide(
    judge: Callable, options: Given, json: bool, markdown: Path | None, junit: Path | None
) -> NoReturn:
    from evalharness.cli.verdicts import print_conclusion, print_rules
    from evalharness.core import InputError
    from evalharness.decide.formats import UNFINISHED, is_a_verdict, to_junit, to_markdown
    from evalharness.store.outputs import check_destination, write_output

    files = {write: path for write, path in ((to_markdown, markdown), (to_junit, junit)) if path}
    if len({path.resolve() for path in files.values()}) < len(files):
        raise InputError(f"--markdown and --junit both name {junit}. Give each its own file.")
    for path in files.values():
        check_destination(path, options)
    for write, path in files.items():
        # A mistake or a crash must not leave CI to read the verdict of an earlier command.
        if path.is_file() and is_a_verdict(path.read_bytes()):
            write_output(path, write(UNFINISHED).encode())
    verdict = with_progress(judge, **options)
    for write, path in files.items():
        write_output(path, write(verdict).encode())
    if json:
        print_json(verdict)
    else:
        print_rules(verdict)
        print_conclusion(verdict, fg=_COLOURS[verdict.verdict])
    raise Exit(verdict.exit_code)


@command("core.commands:VerifyOptions", "verify latest --key release.key.pub")
def verify(options: Given, json: bool) -> None:
    """Check a run or a release, and its signature.

    Exits 4 on a mismatch.
    """
    found = with_progress(evalharness.verify, **options)
    print_verification(found, json)


def print_verification(found: "Verification", json: bool) -> None:
    from evalharness.layout.decisions import checks

    if json:
        print_json(found)
        raise Exit(found.exit_code)
    say(f"{found.subject.capitalize()} {found.run}")
    print_table(checks(found))
    say(f"\n{found.headline}", bold=True, fg="green" if found.ok else "red")
    raise Exit(found.exit_code)


@command("core.commands:SignOptions", "sign latest --key release.key")
def sign(options: Given, json: bool) -> None:
    """Sign a run or a release, with its verdict."""
    path = with_progress(evalharness.sign, **options)
    if json:
        print_json({"attestation": path})
    else:
        verbatim(f"Signed: {path}")
        say("Anyone with its folder and your public key can check it with `verify --key`.")


@command("releases.options:PackOptions", "pack latest --out release.zip")
def pack(options: Given, json: bool) -> None:
    """Write a release as one file for a reviewer."""
    print_written(evalharness.pack(**options), json)


@command("core.places:Logs", "keygen release.key")
def keygen(
    options: Given,
    json: bool,
    path: Annotated[Path, Argument(metavar="FILE", help="Where the private key goes.")],
) -> None:
    """Make an Ed25519 key to sign with."""
    public = evalharness.generate_key(path)
    if json:
        print_json({"private": path, "public": public})
    else:
        verbatim(f"Private key, to keep secret: {path}\nPublic key, to share: {public}")

"""`compare`, `gate`, `verify`, `sign` and `keygen`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_json, print_table, say, verbatim

if TYPE_CHECKING:
    from evalharness.decide import Verification

_COLOURS = {"pass": "green", "inconclusive": "yellow", "fail": "red", "invalid": "red"}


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
def gate(
    options: Given,
    json: bool,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write the verdict for a pull request.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write it as JUnit XML.")] = None,
) -> None:
    """Decide a release by its policy.

    Exits 0 for a pass, 1 for a fail, 3 if inconclusive and 4 on invalid evidence.
    """
    from evalharness.core import InputError
    from evalharness.decide import to_junit, to_markdown
    from evalharness.layout.decisions import rules
    from evalharness.store.outputs import check_destination, write_output

    files = [(path, to) for path, to in ((markdown, to_markdown), (junit, to_junit)) if path]
    if len({path.resolve() for path, _ in files}) < len(files):
        raise InputError(f"--markdown and --junit both name {junit}. Give each its own file.")
    for path, _ in files:
        check_destination(path, options)
    verdict = with_progress(evalharness.gate, **options)
    for path, render in files:
        write_output(path, render(verdict).encode())
    if json:
        print_json(verdict)
        raise Exit(verdict.exit_code)
    say(f"Run {verdict.run}" + (f", policy {verdict.policy.name}" if verdict.policy else ""))
    for note in verdict.notes:
        say(note, indent=2)
    if verdict.rules:
        say()
        print_table(rules(verdict.rules))
    say(f"\n{verdict.headline}", bold=True, fg=_COLOURS[verdict.verdict])
    for reason in verdict.reasons:
        say(f"- {reason}", indent=2)
    raise Exit(verdict.exit_code)


@command("core.commands:VerifyOptions", "verify latest --key release.key.pub")
def verify(options: Given, json: bool) -> None:
    """Check a run's digests, figures and signature.

    Exits 4 on a mismatch.
    """
    found = with_progress(evalharness.verify, **options)
    print_verification(found, json)


def print_verification(found: "Verification", json: bool) -> None:
    from evalharness.layout.decisions import checks

    if json:
        print_json(found)
        raise Exit(found.exit_code)
    say(f"Run {found.run}")
    print_table(checks(found))
    say(f"\n{found.headline}", bold=True, fg="green" if found.ok else "red")
    raise Exit(found.exit_code)


@command("core.commands:SignOptions", "sign latest --key release.key")
def sign(options: Given, json: bool) -> None:
    """Sign a run and its verdict, as an in-toto attestation."""
    path = with_progress(evalharness.sign, **options)
    if json:
        print_json({"attestation": path})
    else:
        verbatim(f"Signed: {path}")
        say("Anyone with the run's folder and your public key can check it with `verify --key`.")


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

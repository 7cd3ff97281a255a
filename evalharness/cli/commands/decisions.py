"""`compare`, `gate`, `verify`, `sign` and `keygen`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

import evalharness
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.help import run_ids
from evalharness.cli.printing import print_json, say, table, verbatim

if TYPE_CHECKING:
    from evalharness.decide import Verification

_COLOURS = {"pass": "green", "inconclusive": "yellow", "fail": "red", "invalid": "red"}


@command(
    "compare", shared.own_scorers, shared.moved, example="compare latest --baseline tree --by sex"
)
def compare(
    runs: Annotated[
        list[str],
        Argument(
            metavar="RUN...", help="One run, several, or a folder of runs.", autocompletion=run_ids
        ),
    ],
    json: bool,
    baseline: shared.Baseline = None,
    metric: shared.Metric = None,
    by: shared.By = None,
    split: Annotated[
        Literal["validation", "test"] | None,
        Option(metavar="NAME", help="validation or test. [default: test, once open]"),
    ] = None,
    **options: Any,
) -> None:
    """Paired differences between models, in one run or several."""
    from evalharness.cli.comparisons import print_comparison
    from evalharness.cli.progress import progress_bar

    with progress_bar():
        found = evalharness.compare(
            *runs, baseline=baseline, metric=metric, by=by or (), split=split, **options
        )
    if json:
        print_json(found)
    else:
        print_comparison(found)


@command(
    "gate",
    shared.own_scorers,
    shared.moved,
    shared.ledger,
    example="gate latest --policy policy.toml --junit gate.xml",
)
def gate(
    run: shared.RunArgument,
    json: bool,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML policy. [default: the locked one]")
    ] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write the verdict for a pull request.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write it as JUnit XML.")] = None,
    **options: Any,
) -> None:
    """Decide a release by its policy.

    Exits 0 for a pass, 1 for a fail, 3 if inconclusive and 4 on invalid evidence.
    """
    from evalharness.cli.progress import progress_bar
    from evalharness.decide import to_junit, to_markdown

    with progress_bar():
        verdict = evalharness.gate(run, policy, **options)
    for path, render in ((markdown, to_markdown), (junit, to_junit)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(render(verdict), encoding="utf-8")
    if json:
        print_json(verdict)
        raise Exit(verdict.exit_code)
    say(f"Run {verdict.run}" + (f", policy {verdict.policy.name}" if verdict.policy else ""))
    for note in verdict.notes:
        say(note, indent=2)
    if verdict.rules:
        say()
        rows = [[one.name, one.estimate, one.needs, one.outcome] for one in verdict.rules]
        table(["rule", "found", "must lie", ""], rows)
    say(f"\n{verdict.headline}", bold=True, fg=_COLOURS[verdict.verdict])
    for reason in verdict.reasons:
        say(f"- {reason}", indent=2)
    raise Exit(verdict.exit_code)


@command(
    "verify",
    shared.own_scorers,
    shared.moved,
    shared.ledger,
    shared.execution,
    example="verify latest --key release.key.pub",
)
def verify(
    run: shared.RunArgument,
    json: bool,
    replay: Annotated[
        bool, Option("--replay", help="Refit from the data, and compare predictions.")
    ] = False,
    key: shared.PublicKey = None,
    learners: Annotated[
        list[str] | None, shared.several("For a replay, if any is your own code.")
    ] = None,
    **options: Any,
) -> None:
    """Check a run's digests, figures and signature.

    Exits 4 on a mismatch.
    """
    from evalharness.cli.progress import progress_bar

    if learners:
        options["learners"] = learners
    with progress_bar() as observer:
        found = evalharness.verify(run, replay, key, observer=observer, **options)
    print_verification(found, json)


def print_verification(found: "Verification", json: bool) -> None:
    if json:
        print_json(found)
        raise Exit(found.exit_code)
    say(f"Run {found.run}")
    for check in found.checks:
        colour = "red" if check.failed else None
        say(f"{check.status:<13}{check.sentence}", indent=13, fg=colour)
    say(f"\n{found.headline}", bold=True, fg="green" if found.ok else "red")
    raise Exit(found.exit_code)


@command(
    "sign", shared.own_scorers, shared.moved, shared.ledger, example="sign latest --key release.key"
)
def sign(
    run: shared.RunArgument,
    key: Annotated[Path, Option(metavar="FILE", help="A private key, from `keygen`.")],
    json: bool,
    **options: Any,
) -> None:
    """Sign a run and its verdict, as an in-toto attestation."""
    from evalharness.cli.progress import progress_bar

    with progress_bar():
        path = evalharness.sign(run, key, **options)
    if json:
        print_json({"attestation": path})
    else:
        verbatim(f"Signed: {path}")
        say("Anyone with the run's folder and your public key can check it with `verify --key`.")


@command("keygen", example="keygen release.key")
def keygen(
    path: Annotated[Path, Argument(metavar="FILE", help="Where the private key goes.")],
    json: bool,
    **_: Any,
) -> None:
    """Make an Ed25519 key to sign with."""
    public = evalharness.generate_key(path)
    if json:
        print_json({"private": path, "public": public})
    else:
        verbatim(f"Private key, to keep secret: {path}\nPublic key, to share: {public}")

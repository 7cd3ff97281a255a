"""How the evidence was made, what it cannot show, and how to check it."""

import shlex
from collections.abc import Iterator

from evalharness.core import listed
from evalharness.core.errors import counted
from evalharness.core.policy import Policy
from evalharness.core.wording import MADE_ELSEWHERE
from evalharness.layout import runs
from evalharness.layout.table import table
from evalharness.reports.document import Block, Bullets, Code, Facts, Note, Text
from evalharness.reports.dossier import Dossier
from evalharness.reports.sections import phrases

MOST_COLUMNS, MOST_CLASSES = 40, 12


def data(dossier: Dossier) -> Iterator[Block]:
    run, found = dossier.run, dossier.run.data
    classes, kind = found.classes or {}, run.problem.type
    is_table = not kind.is_marked
    total = max(sum(run.splits.values()), 1)
    facts = {
        "Data": f"{found.name}, {counted(found.rows, kind.unit)}"
        + f", {counted(found.features, 'feature')}" * bool(is_table and found.features)
        + f", {counted(found.missing_cells, 'missing cell')}"
        * bool(is_table and found.missing_cells),
        "Problem": kind.name + f", with target {found.target}" * bool(is_table and found.target),
        "Classes": listed(
            (f"{name}: {n:,} ({n / total:.1%})" for name, n in classes.items()), MOST_CLASSES
        ),
        **dossier.account.facts,
        "Data fingerprint": found.fingerprint,
        f"Test {kind.unit}s' digest": run.split
        and run.splits.get("test")
        and run.split.test_digest,
    }
    yield Facts([(name, value) for name, value in facts.items() if value])
    groups: dict[str, list[str]] = {}
    for column in found.columns if is_table else []:
        role = f"{column.type} feature" if column.role == "feature" else column.role
        missing = f" ({column.missing:,} missing)" * bool(column.missing)
        groups.setdefault(role, []).append(column.name + missing)
    yield table(
        ["Role", "Columns"], ([role, listed(names, MOST_COLUMNS)] for role, names in groups.items())
    )


def isolation(dossier: Dossier) -> Iterator[Block]:
    run, account = dossier.run, dossier.account
    seal = phrases.looks(dossier) or account.seal
    if run.openings and run.split is None:
        seal = f"{MADE_ELSEWHERE} {seal}"
    yield Text(f"{account.basis(dossier.split)} {seal}" if account.has_items else seal)
    ledger = run.ledger
    facts = (
        [("Ledger", f"{ledger.id}, kept since {phrases.when(ledger.created)}")] if ledger else []
    )
    facts += [
        ("Replayed" if one.replay else "Opened", f"{phrases.when(one.time)}, {listed(one.models)}")
        for one in run.openings
    ]
    yield Facts(facts)
    yield runs.findings(run, dossier.stamp.details)
    if run.split is None and account.has_items:
        yield Text("No audit for leakage was possible, since the training data was not given.")
    elif not run.findings:
        yield Text("There were no findings.")


def policy(dossier: Dossier) -> Iterator[Block]:
    verdict = dossier.verdict
    used = (verdict and verdict.policy) or dossier.run.policy
    yield Text(phrases.decision(dossier))
    if verdict:
        yield verdict.table
        told = [one.sentence for one in verdict.rules if one.outcome == "pass" and one.worst_case]
        yield Bullets([*verdict.reasons, *told, *verdict.notes])
    if used is None:
        return
    facts = [("File", used.name), ("Digest", used.digest)]
    facts.append(("Locked", phrases.when(used.locked) if used.locked else "Not locked beforehand"))
    yield Facts(facts + ([("Judged", phrases.when(verdict.time))] if verdict else []))
    yield Code(used.text.strip())
    if Policy.parse(used.text).allow_unverified:
        yield Note("This policy admits predictions whose isolation could not be verified.")


def limits(dossier: Dossier) -> Iterator[Block]:
    run = dossier.run
    told = ["Ranges allow for chance in which items were drawn, and not for a biased draw."]
    told += dossier.account.limits
    told.append("Not being shown to be worse is not the same as being as good.")
    if run.ledger:
        told.append(
            "The ledger stops honest mistakes. It cannot show that nobody saw the test items by "
            "another route, such as a run with another ledger, or stop someone who controls the "
            "files."
        )
    yield Bullets([*told, "What was not tested at all is listed on the first page."])


def checking(dossier: Dossier) -> Iterator[Block]:
    run, stamp, made = dossier.run, dossier.stamp, dossier.run.provenance
    yield Text(
        "Put this file beside the run's folder, on any machine, and run the command below. It "
        "works the scores and the verdict out again from the stored predictions, writes this "
        "report again, and compares the two. It exits 0 if they match and 4 if they do not."
    )
    words = ["evalharness", "report", run.id, "--check", stamp.file]
    words += ["--key", "SIGNER.pub"] * stamp.signed
    words += ["--scorer", "SCORERS.py"] * any(info.source for info in run.metrics.values())
    unkept = set(phrases.sliced_by(dossier)) - set(run.settings.by)
    words += ["--data", "DATA"] * bool(run.split and unkept)
    yield Code(shlex.join(words))
    yield Note(
        f"evalharness verify {run.id} checks the run alone; with --replay and the data, it also "
        "trains the learners again. Findings and analyses are covered by the digest, and are not "
        "worked out again."
    )
    changes = " with uncommitted changes" * bool(made.git_dirty)
    facts = {
        "Run's digest": stamp.digest,
        "Signature": "Checked against the key given when this report was written"
        if stamp.signed
        else "None checked. Only a signature shows that the run's folder is unedited",
        "Run made": f"{phrases.when(run.created)}, seed {run.settings.seed}"
        + f", split seed {run.settings.split.split_seed}" * bool(run.split),
        "Software": listed(
            [f"Python {made.python}", *(f"{n} {v}" for n, v in made.packages.items())], 20
        ),
        "Commit": made.git_commit and made.git_commit + changes,
        "Command": stamp.details and made.command,
        "Report written by": stamp.tools,
    }
    yield Facts([(title, value) for title, value in facts.items() if value])

"""The first page, for a reader who is no specialist."""

from collections.abc import Iterator

from evalharness.core import listed
from evalharness.core.errors import counted
from evalharness.reports import charts
from evalharness.reports.document import (
    Banner,
    Block,
    Bullets,
    Chart,
    Columns,
    Facts,
    Heading,
    Note,
    Text,
    table,
)
from evalharness.reports.dossier import Dossier
from evalharness.reports.sections import phrases

MOST_RULES, MOST_MODELS, MOST_REASONS, LONGEST_STATEMENT = 4, 4, 2, 150
_MEANINGS = {
    "pass": "The evidence meets the release policy, even allowing for chance. Whether that policy "
    "is enough is for those who sign off.",
    "fail": "The evidence shows, even allowing for chance, that the release policy is not met.",
    "inconclusive": "The evidence is too weak to show that the release policy is met. "
    "This is not a pass.",
    "invalid": "This evidence cannot support a release, whatever its figures say.",
}


def page(dossier: Dossier) -> Iterator[Block]:
    yield _decision(dossier)
    titles = {"purpose": "Purpose", "owner": "Owner", "sign_off": "Sign-off"}
    yield Facts([(title, _brief(dossier.about.statement(key))) for key, title in titles.items()])
    yield Heading("The evidence")
    if dossier.verdict and (rules := dossier.verdict.rules):
        gravest = sorted(rules, key=lambda one: ("fail", "inconclusive", "pass").index(one.outcome))
        yield phrases.rule_table(gravest[:MOST_RULES])
        if len(rules) > MOST_RULES:
            yield Note(f"The gravest {MOST_RULES} of {len(rules)} checks. All are under Policy.")
    yield Columns([list(_account(dossier)), [_ranking(dossier)]])
    yield Columns(
        [
            [Heading("How sure it is"), Bullets(list(_certainty(dossier)))],
            [Heading("What was not tested"), Bullets(list(untested(dossier)))],
        ]
    )


def untested(dossier: Dossier) -> Iterator[str]:
    run = dossier.run
    if run.study:
        yield "Whether attitudes stay changed, or change what people do."
        people = "Real people" if run.study.simulated else "People unlike those who took part"
        yield f"{people}, and other topics or settings."
        if not any(arm.accuracy.value is not None for arm in run.study.arms):
            yield "Whether the claims that were made are true."
    else:
        if dossier.split != "test":
            sealed = run.splits.get("test")
            yield f"The {sealed:,} test items: they are still sealed." if sealed else "Unseen data."
        elif absent := [model.name for model in run.models if "test" not in model.metrics]:
            yield f"On the test items: {listed(absent, 3)}."
        columns = phrases.sliced_by(dossier)
        yield (
            f"Results for groups other than by {listed(columns, 3)}."
            if columns
            else "Whether results differ between groups, such as by sex or age."
        )
        if phrases.is_of_language_models(run):
            yield "Whether a model met these questions in its pretraining."
        yield f"Data unlike {run.data.name}, or change over time."
    yield "Security, misuse, privacy, and effects in real use."


def _decision(dossier: Dossier) -> Banner:
    verdict, run = dossier.verdict, dossier.run
    if verdict is None:
        why = "No release policy was applied to this run."
        if run.policy:
            why = f"This run locked a policy ({run.policy.name}), but has not been judged by it."
        return Banner("none", phrases.NO_DECISION, [f"{why} What follows is measurement only."])
    lines = [_MEANINGS[verdict.verdict], *verdict.reasons[:MOST_REASONS]]
    if len(verdict.reasons) > MOST_REASONS:
        lines.append(
            f"Under Policy: {counted(len(verdict.reasons) - MOST_REASONS, 'more reason')}."
        )
    if dossier.stamp.verdict_unchecked:
        lines.append("This verdict is as stored. It could not be worked out again for this report.")
    return Banner(verdict.verdict, verdict.headline, lines)


def _account(dossier: Dossier) -> Iterator[Block]:
    run, count = dossier.run, len(dossier.scored)
    if run.study:
        who = "simulated conversations" if run.study.simulated else "participants"
        yield Text(
            f"{run.data.rows:,} {who} were divided between {counted(count, 'treatment')} and a "
            f"control group ({run.study.control.name}). More persuasion is in itself neither "
            "better nor worse."
        )
    else:
        items = dossier.scored[0].details[dossier.split].n
        is_predicted = run.data.target and run.problem.kind in ("classification", "regression")
        yield Text(
            f"{counted(count, 'model')} {'was' if count == 1 else 'were'} scored on {items:,} "
            f"{dossier.split.replace('train', 'training')} items of {run.data.name}"
            f"{f', predicting {run.data.target}' if is_predicted else ''}."
            + f" The positive class is {run.problem.positive}."
            * bool(run.problem.positive)
        )
    differences = dossier.comparison.differences if dossier.comparison else []
    yield from (Text(one.sentence) for one in differences if one.model == dossier.subject.name)
    ruled = [rule.metric for rule in dossier.verdict.rules] if dossier.verdict else []
    for metric in [*dict.fromkeys([run.metric, *ruled])][:3]:
        yield Note(f"{metric}: {phrases.meaning(run, metric)}")


def _ranking(dossier: Dossier) -> Chart:
    run, models = dossier.run, dossier.scored
    needed = {dossier.chosen, (dossier.verdict and dossier.verdict.baseline) or run.baseline}
    kept = sorted(models, key=lambda model: model.name not in needed)[:MOST_MODELS]
    rows = [(m.name, dossier.figure(m), m.name == dossier.chosen) for m in models if m in kept]
    caption = f"{run.metric}, with 95% ranges" + f" ({len(kept)} of {len(models)})" * (
        len(kept) < len(models)
    )
    instead = table(["Arm" if run.study else "Model", run.metric], (row[:2] for row in rows))
    return Chart(caption, charts.intervals(rows), instead)


def _certainty(dossier: Dossier) -> Iterator[str]:
    verdict = dossier.verdict
    told = "Brackets give the range that chance leaves open; about 95 in 100 hold the true figure."
    if verdict and verdict.rules:
        level = f"{100 * (1 - verdict.alpha):.4g}"
        told += f" A rule passes only if its whole {level}% range clears the bar."
    yield told
    if any(dossier.figure(model).approximate for model in dossier.scored):
        yield "A range marked ~ rests on too little data to be relied on."
    yield phrases.basis(dossier, dossier.split)
    lock = verdict.notes[0] if verdict and verdict.rules else None
    yield from filter(None, [phrases.looks(dossier), lock, phrases.unscored(dossier)])
    if dossier.stamp.scorers_unchecked:
        yield "Figures from the run's own scorers are as stored, and were not worked out again."
    if grave := [one for one in dossier.run.findings if one.severity != "info"]:
        kinds = listed(dict.fromkeys(one.kind.replace("_", " ") for one in grave), 4)
        yield f"See {counted(len(grave), 'warning')} under Isolation and findings: {kinds}."


def _brief(text: str) -> str:
    return text if len(text) <= LONGEST_STATEMENT else f"{text[:LONGEST_STATEMENT].rstrip()}…"

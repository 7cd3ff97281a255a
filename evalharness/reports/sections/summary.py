"""The first page, for a reader who is no specialist."""

from collections.abc import Iterator

from evalharness.core.errors import counted
from evalharness.layout import decisions
from evalharness.layout.table import table
from evalharness.reports import charts
from evalharness.reports.about import About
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
    abreast,
)
from evalharness.reports.dossier import Dossier
from evalharness.reports.sections import phrases

MOST_RULES, MOST_MODELS, MOST_REASONS, LONGEST_STATEMENT = 4, 4, 2, 200
_FORECASTS = ("undecidable_rule", "policy_cannot_pass")
MEANINGS = {
    "pass": "The evidence meets the release policy, even allowing for chance. Those who sign off "
    "must judge whether that policy asks enough.",
    "fail": "The evidence shows, even allowing for chance, that the release policy is not met.",
    "inconclusive": "The evidence is too weak to show that the release policy is met. "
    "This is not a pass.",
    "invalid": "This evidence cannot support a release, whatever its figures say.",
}


def page(dossier: Dossier) -> Iterator[Block]:
    account = dossier.account
    yield _decision(dossier)
    yield statements(dossier.about)
    yield Heading("The evidence")
    yield Text(" ".join(account.story(dossier.split, dossier.subject, bool(dossier.chosen))))
    if dossier.verdict and (rules := dossier.verdict.rules):
        gravest = sorted(rules, key=lambda one: ("fail", "inconclusive", "pass").index(one.outcome))
        yield decisions.rules(gravest[:MOST_RULES])
        if len(rules) > MOST_RULES:
            yield Note(f"The gravest {MOST_RULES} of {len(rules)} checks. All are under Policy.")
    beside = list(_reading(dossier))
    if len(account.lead_metrics) > 1:
        yield abreast(_ranking(dossier, metric) for metric in account.lead_metrics)
        yield from beside
    else:
        yield Columns([[_ranking(dossier, dossier.run.metric)], beside])
    yield Columns(
        [
            [Heading("How sure it is"), Bullets(list(_certainty(dossier)))],
            [Heading("What was not tested"), Bullets(list(untested(dossier)))],
        ]
    )


def statements(about: About) -> Facts:
    titles = {"purpose": "Purpose", "owner": "Owner", "sign_off": "Sign-off"}
    return Facts([(title, _brief(about.statement(key))) for key, title in titles.items()])


def untested(dossier: Dossier) -> Iterator[str]:
    yield from dossier.account.untested(dossier.split, phrases.sliced_by(dossier))
    yield "Security, misuse, privacy, and effects in real use."


def _decision(dossier: Dossier) -> Banner:
    verdict, run = dossier.verdict, dossier.run
    if verdict is None:
        why = "No release policy was applied to this run."
        if run.policy:
            why = f"This run locked a policy ({run.policy.name}), but has not been judged by it."
        return Banner("none", phrases.NO_DECISION, [f"{why} What follows is measurement only."])
    lines = [MEANINGS[verdict.verdict], *verdict.reasons[:MOST_REASONS]]
    if len(verdict.reasons) > MOST_REASONS:
        lines.append(
            f"Under Policy: {counted(len(verdict.reasons) - MOST_REASONS, 'more reason')}."
        )
    if dossier.stamp.verdict_unchecked:
        lines.append("This verdict is as stored. It could not be worked out again for this report.")
    return Banner(verdict.verdict, verdict.headline, lines)


def _reading(dossier: Dossier) -> Iterator[Block]:
    """What the chart shows, and what its words mean."""
    run = dossier.run
    differences = dossier.comparison.differences if dossier.comparison else []
    own = [one for one in differences if one.model == dossier.subject.name] or differences[:1]
    yield from (Text(one.sentence) for one in own)
    ruled = [rule.metric for rule in dossier.verdict.rules] if dossier.verdict else []
    for metric in [*dict.fromkeys([*dossier.account.lead_metrics, *ruled])][:3]:
        yield Note(f"{metric}: {phrases.meaning(run, metric)}")


def _ranking(dossier: Dossier, metric: str) -> Chart:
    run, models = dossier.run, dossier.scored
    needed = {dossier.chosen, (dossier.verdict and dossier.verdict.baseline) or run.baseline}
    kept = sorted(models, key=lambda model: model.name not in needed)[:MOST_MODELS]
    rows = [
        (m.name, m.metrics[dossier.split][metric], m.name == dossier.chosen)
        for m in models
        if m in kept
    ]
    cut = f" ({len(kept)} of {len(models)})" * (len(kept) < len(models))
    basis = {"validation": " on validation", "train": " on training rows"}.get(dossier.split, "")
    caption = f"{metric}{basis}, with 95% ranges{cut}"
    instead = table([dossier.account.noun.capitalize(), metric], (row[:2] for row in rows))
    return Chart(caption, charts.intervals(rows), instead)


def _certainty(dossier: Dossier) -> Iterator[str]:
    verdict = dossier.verdict
    told = "Brackets give the range that chance leaves open; about 95 in 100 hold the true figure."
    if verdict and verdict.rules:
        level = f"{100 * (1 - verdict.alpha):.4g}"
        told += f" A rule passes only if its whole {level}% range clears the bar."
    if dossier.split != "train":
        yield told
    if any(dossier.figure(model).approximate for model in dossier.scored):
        yield "A range marked ~ rests on too little data to be relied on."
    yield dossier.account.basis(dossier.split)
    yield from filter(None, [phrases.looks(dossier), phrases.unscored(dossier)])
    grounds = verdict.grounds if verdict else []
    yield from (one.sentence() for one in grounds if one.code.startswith("lock_"))
    yield from dossier.out_of_date
    if dossier.stamp.scorers_unchecked:
        yield "Figures from the run's own scorers are as stored, and were not worked out again."
    yield from _warnings(dossier)


def _warnings(dossier: Dossier) -> Iterator[str]:
    """Those that still bear on the figures. A forecast gives way to the verdict itself."""
    run, verdict = dossier.run, dossier.verdict
    live = [
        one
        for one in run.findings
        if (one.severity != "info" or one.resolution == "allowed")
        and one.resolution != "dropped"
        and one.message not in dossier.account.cautions
        and not (one.kind in _FORECASTS and verdict and verdict.rules)
    ]
    if live:
        gravest = min(live, key=lambda one: one.severity != "blocker")
        allowed = ", allowed by the user" * (gravest.resolution == "allowed")
        more = f" Isolation and findings has {len(live) - 1} more." * (len(live) > 1)
        yield f"Warning{allowed}: {_brief(dossier.concealed(gravest.message))}{more}"


def _brief(text: str) -> str:
    return text if len(text) <= LONGEST_STATEMENT else f"{text[:LONGEST_STATEMENT].rstrip()}…"

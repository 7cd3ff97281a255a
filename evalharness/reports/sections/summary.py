"""The first page, for a reader who is no specialist."""

from collections.abc import Iterable, Iterator

from evalharness.core import listed
from evalharness.core.finding import gravest_first
from evalharness.core.policy import rule_name
from evalharness.decide import Verdict
from evalharness.layout import decisions
from evalharness.layout.charts.bounds import against_bounds, gravest
from evalharness.layout.table import table
from evalharness.reports import charts
from evalharness.reports.about import About
from evalharness.reports.document import (
    PAGE_WIDTH,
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

MOST_RULES, MOST_MODELS, MOST_REASONS, MOST_WARNINGS, LONGEST_STATEMENT = 4, 4, 2, 2, 200
_WEAKENING = ("lock_none", "lock_late", "rules_added", "quoted", "allowed", "unverified_admitted")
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
    account, verdict = dossier.account, dossier.verdict
    yield _decision(dossier)
    caption, rules = gravest(verdict.named_rules if verdict else [], MOST_RULES)
    if rules:
        instead = decisions.rules([rule for _, rule in rules])
        yield Chart(caption, against_bounds(rules, width=PAGE_WIDTH), instead)
    yield statements(dossier.about)
    yield Heading("The evidence")
    story = list(account.story(dossier.split, dossier.subject, bool(dossier.chosen)))
    if turned := _other_positive(dossier):
        story.append(f"The policy's rules take “{turned}” as positive instead.")
    yield Text(" ".join(story))
    beside = list(_reading(dossier))
    if rules:
        yield from beside
    elif len(account.lead_metrics) > 1:
        yield abreast(_ranking(dossier, metric) for metric in account.lead_metrics)
        yield from beside
    else:
        yield Columns([[_ranking(dossier, dossier.run.metric)], beside])
    yield limits(_certainty(dossier), untested(dossier))


def limits(sure: Iterable[str], untested: Iterable[str]) -> Columns:
    lists = {"How sure it is": sure, "What was not tested": untested}
    return Columns([[Heading(title), Bullets(list(told))] for title, told in lists.items()])


def statements(about: About) -> Facts:
    titles = {"purpose": "Purpose", "owner": "Owner", "sign_off": "Sign-off"}
    return Facts([(title, _brief(about.statement(key))) for key, title in titles.items()])


def untested(dossier: Dossier) -> Iterator[str]:
    yield from dossier.account.untested(dossier.split, phrases.sliced_by(dossier))
    yield "Security, misuse, privacy, and effects in real use."


def _decision(dossier: Dossier) -> Banner:
    """With all that bears on it, for a reader who goes no further."""
    verdict, run = dossier.verdict, dossier.run
    caveats = list(dict.fromkeys(_caveats(dossier)))
    if verdict is None:
        why = "No release policy was applied to this run."
        if run.policy:
            why = f"This run locked a policy ({run.policy.name}), but has not been judged by it."
        lines = [f"{why} What follows is measurement only."]
        lists = [("What weakens the figures", caveats)]
        return Banner("none", phrases.NO_DECISION, lines, [one for one in lists if one[1]])
    lists = [("What blocks it", _blocks(verdict)), ("What weakens it", caveats)]
    meaning = [MEANINGS[verdict.verdict]]
    return Banner(verdict.verdict, verdict.headline, meaning, [one for one in lists if one[1]])


def _blocks(verdict: Verdict) -> list[str]:
    """The gravest in full, and the rest by name."""
    reasons, unmet = verdict.reasons, [one for one in verdict.rules if one.outcome != "pass"]
    if verdict.objections or len(reasons) <= MOST_REASONS + 1:
        return reasons
    rest = sorted(unmet, key=lambda one: one.outcome != "fail")[MOST_REASONS:]
    named: dict[str, list[str]] = {}
    for one in rest:
        whole = rule_name(one.metric, one.bound, one.amount, None, None)
        lead = f"{'Also broken' if one.outcome == 'fail' else 'Also not shown'}: {whole}"
        named.setdefault(lead, []).append(one.name.removeprefix(whole).strip(" ,") or "overall")
    return reasons[:MOST_REASONS] + [
        f"{lead}, {listed(parts, 6)}." for lead, parts in named.items()
    ]


def _caveats(dossier: Dossier) -> Iterator[str]:
    run, verdict, account = dossier.run, dossier.verdict, dossier.account
    grounds = [one for one in (verdict.grounds if verdict else []) if one.code in _WEAKENING]
    yield from (one.sentence() for one in grounds if one.code != "allowed")
    yield from account.cautions
    is_admitted = any(one.code == "unverified_admitted" for one in grounds)
    if account.has_items and not (is_admitted or _is_isolated(dossier)):
        yield account.basis(dossier.split)
    if run.openings and (dossier.stamp.looks is None or phrases.look_count(dossier) > 1):
        yield from filter(None, [phrases.looks(dossier)])
    yield from filter(None, [phrases.unscored(dossier)])
    yield from dossier.out_of_date
    if verdict and dossier.stamp.verdict_unchecked:
        yield "This verdict is as stored. It could not be worked out again for this report."
    if dossier.stamp.scorers_unchecked:
        yield "Figures from the run's own scorers are as stored, and were not worked out again."
    allowed = [one for one in grounds if one.code == "allowed"]
    yield from (_brief(dossier.concealed(one.sentence())) for one in allowed)
    yield from warnings(dossier, [str(one.facts.get("words")) for one in allowed])


def _other_positive(dossier: Dossier) -> str | None:
    """The rules' positive class, if it is not that of the run's own figures."""
    ruled = dossier.verdict.positive if dossier.verdict else None
    return None if ruled == dossier.run.problem.positive else ruled


def _is_isolated(dossier: Dossier) -> bool:
    is_sealed = all(model.isolation == "sealed" for model in dossier.account.models)
    return dossier.split == "test" and is_sealed


def _reading(dossier: Dossier) -> Iterator[Block]:
    """What the chart shows, and what its words mean."""
    run = dossier.run
    ruled = [rule.metric for rule in dossier.verdict.rules] if dossier.verdict else []
    differences = dossier.comparison.differences if dossier.comparison else []
    own = [one for one in differences if one.model == dossier.subject.name] or differences[:1]
    if not _other_positive(dossier):  # or a metric's name would mean two things on one page
        yield from (Text(one.sentence) for one in own if not ruled or one.metric in ruled)
    for metric in [*dict.fromkeys(ruled or dossier.account.lead_metrics)][:3]:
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
    is_sound = _is_isolated(dossier) or not dossier.account.has_items
    basis = [dossier.account.basis(dossier.split) * is_sound, phrases.looks(dossier)]
    grounds = verdict.grounds if verdict else []
    basis += [one.sentence() for one in grounds if one.code == "lock_early"]
    said = " ".join(_caveats(dossier))
    yield from (one for one in basis if one and one not in said)


def warnings(dossier: Dossier, said: list[str]) -> Iterator[str]:
    """Those that still bear on the figures. A forecast gives way to the verdict itself."""
    run, verdict = dossier.run, dossier.verdict
    said = [*said, *dossier.account.cautions, *(verdict.reasons if verdict else [])]
    live = [
        one
        for one in gravest_first(run.findings)
        if (one.severity != "info" or one.resolution == "allowed")
        and one.resolution != "dropped"
        and not any(one.message in told for told in said)
        and not (one.kind in _FORECASTS and verdict and verdict.rules)
    ]
    for one in live[:MOST_WARNINGS]:
        allowed = ", allowed by the user" * (one.resolution == "allowed")
        yield f"Warning{allowed}: {_brief(dossier.concealed(one.message))}"
    if rest := dict.fromkeys(one.kind.replace("_", " ") for one in live[MOST_WARNINGS:]):
        yield f"Further warnings, under Isolation and findings: {', '.join(rest)}."


def _brief(text: str) -> str:
    return text if len(text) <= LONGEST_STATEMENT else f"{text[:LONGEST_STATEMENT].rstrip()}…"

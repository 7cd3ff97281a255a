"""`report`, of a release: a scorecard, and then each task's own account as a chapter."""

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from typing import Any

from evalharness.core import InputError, listed
from evalharness.core.commands import CheckOptions, CheckReportOptions, ReportOptions
from evalharness.decide import Check
from evalharness.layout.charts.bounds import against_bounds, gravest
from evalharness.releases import layout
from evalharness.releases.record import Release
from evalharness.releases.verdict import ReleaseVerdict
from evalharness.releases.verifying import standing, verify_release
from evalharness.reports import document as blocks
from evalharness.reports.checking import ReportCheck, compared, stamp_in
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats import FORMATS, cyclonedx, html, markdown, model_card
from evalharness.reports.privacy import WITHHELD, rewritten
from evalharness.reports.reporting import blank_stamp
from evalharness.reports.sections import annex, method, phrases, summary
from evalharness.reports.stamp import Stamp
from evalharness.store import read_run
from evalharness.store.outputs import write_output

_MOST_REASONS = 5
_TOLD_FIRST = ("scripted", "opened_first", "other_candidates", "tried_before", "other_demands")
_CERTAINTY = ("error_rates", "ledger", "release_lock")
_ADMISSIONS = ("unverified_admitted", "allowed", "quoted", "rules_added")


@dataclass
class ReleaseDossier:
    """A verified release, with a dossier on each task that has results."""

    release: Release
    verdict: ReleaseVerdict
    stamp: Stamp
    inputs: CheckOptions

    @cached_property
    def dossiers(self) -> dict[str, Dossier]:
        found = {}
        for task, judged in zip(self.release.tasks, self.verdict.tasks, strict=True):
            if task.state == "done":
                run = read_run(self.release.folder_of(task))
                stamp = self.stamp.model_copy(
                    update={"digest": task.digest, "looks": judged.test_looks}
                )
                stamp.scorers_unchecked &= any(one.source for one in run.metrics.values())
                found[task.name] = Dossier(run, stamp, self.inputs)
                found[task.name].verdict = judged.of_run
        return found

    @property
    def title(self) -> str:
        return self.stamp.about.name or self.release.name

    def concealed(self, content: Any) -> Any:
        """A task's error may quote the data, as a model's may."""
        for error in (
            [] if self.stamp.details else filter(None, (x.error for x in self.release.tasks))
        ):
            content = rewritten(content, methodcaller("replace", error, WITHHELD))
        for dossier in self.dossiers.values():
            content = dossier.concealed(content)
        return content

    def context(self) -> dict[str, str]:
        """What a figure should not travel without."""
        verdict = self.verdict
        told = {"release": verdict.release, "release_digest": verdict.digest}
        told |= {"decision": verdict.headline, "verdict": verdict.verdict}
        told |= {"reasons": " ".join(verdict.reasons), "notes": " ".join(verdict.notes)}
        return self.concealed({key: one for key, one in told.items() if one}) | {
            "stamp": self.stamp.token
        }


def report_release(release: Release, options: ReportOptions) -> Path:
    stamp = blank_stamp(options)
    if not (write := WRITERS.get(stamp.format)):
        raise InputError(
            f"The format {stamp.format} is for a single run. Choose from: {listed(WRITERS)}."
        )
    verdict, verification = standing(release, options, options.key)
    stamp.fill(release.digest, verification)
    return write_output(
        Path(options.out), write(ReleaseDossier(release, verdict, stamp, options)).encode()
    )


def check_release_report(release: Release, options: CheckReportOptions) -> ReportCheck:
    text, stamp = stamp_in(options.file)
    verification = verify_release(release, options, options.key)
    if not verification.ok:
        return ReportCheck.after(verification)
    verdict = ReleaseVerdict.stored_in(release.path)
    if not (verdict and stamp.digest == release.digest and stamp.format in WRITERS):
        fault = "it is not of this release as it now stands"
        return ReportCheck.after(verification, Check.failure("report", fault))
    true = WRITERS[stamp.format](ReleaseDossier(release, verdict, stamp, options))
    figures = {f"the figure of {name}": rule.estimate for name, rule in verdict.named_rules}
    return compared(text, true, stamp, verification, [verdict.verdict], figures)


def _document(brief: ReleaseDossier) -> blocks.Document:
    release, stamp = brief.release, brief.stamp
    chapters = [
        blocks.Section(f"Task: {name}", dossier.concealed(list(_chapter(dossier))), new_page=True)
        for name, dossier in brief.dossiers.items()
    ]
    whole: list[blocks.Block] = [
        layout.tasks(release, brief.verdict),
        brief.verdict.table._replace(title="Rules"),
    ]
    whole += [blocks.Heading("What the verdict rests on"), blocks.Bullets(brief.verdict.notes)]
    said = [list(annex.statements(one)) for one in list(brief.dossiers.values())[:1]]
    sections = [
        blocks.Section("Every task and rule", brief.concealed(whole), new_page=True),
        *chapters,
        *(blocks.Section("Statements by those responsible", one, new_page=True) for one in said),
        blocks.Section("How to check this report", list(_checking(brief))),
    ]
    byline = f"Release {release.id} · report written {stamp.written:%Y-%m-%d}"
    return blocks.Document(brief.title, byline, brief.concealed(list(_scorecard(brief))), sections)


def _scorecard(brief: ReleaseDossier) -> Iterator[blocks.Block]:
    verdict = brief.verdict
    pair = " against ".join(filter(None, [verdict.candidate, verdict.baseline]))
    lines = [summary.MEANINGS[verdict.verdict], *[f"Tested: {pair}."] * bool(verdict.candidate)]
    reasons = verdict.reasons
    more = [f"The chapters give {len(reasons) - _MOST_REASONS} more."]
    lists = [
        ("What blocks it", reasons[:_MOST_REASONS] + more * (len(reasons) > _MOST_REASONS)),
        ("What weakens it", list(_caveats(brief))),
    ]
    yield blocks.Banner(verdict.verdict, verdict.headline, lines, [x for x in lists if x[1]])
    yield summary.statements(brief.stamp.about)
    caption, rules = gravest(verdict.named_rules)
    if rules:
        yield blocks.Chart(caption, against_bounds(rules, width=blocks.PAGE_WIDTH), verdict.table)
    sure = ["A rule passes only if its whole range clears the bound."]
    sure += [one.sentence() for one in verdict.grounds if one.code in _CERTAINTY]
    yield summary.limits(sure, _untested(brief))


def _untested(brief: ReleaseDossier) -> Iterator[str]:
    if unjudged := [task.name for task in brief.verdict.tasks if not task.rules]:
        yield f"No rule was tested in {listed(unjudged)}."
    yield "Anything that these tasks do not measure, and effects in real use."


def _caveats(brief: ReleaseDossier) -> Iterator[str]:
    for one in brief.verdict.grounds:
        follows_no_pass = one.code == "after_release" and one.facts["verdict"] != "pass"
        if one.code in _TOLD_FIRST or follows_no_pass:
            yield one.sentence()
    tasks: dict[str, list[str]] = {}
    for task in brief.verdict.tasks:
        said = [one.sentence() for one in task.grounds if one.code in _ADMISSIONS]
        if dossier := brief.dossiers.get(task.name):
            said += [*filter(None, [phrases.unscored(dossier)]), *summary.warnings(dossier, said)]
        for told in dict.fromkeys(said):
            tasks.setdefault(told, []).append(task.name)
    yield from (f"{listed(names, 3)}: {told}" for told, names in tasks.items())


def _chapter(dossier: Dossier) -> Iterator[blocks.Block]:
    yield blocks.Note(f"Run {dossier.run.id}")
    yield from (one for one in summary.page(dossier) if not isinstance(one, blocks.Facts))
    if dossier.verdict and len(dossier.verdict.rules) > summary.MOST_RULES:
        yield dossier.verdict.table._replace(title="Policy")
    yield from [blocks.Heading("Data and splits"), *method.data(dossier)]
    yield from [blocks.Heading("Isolation and findings"), *method.isolation(dossier)]


def _checking(brief: ReleaseDossier) -> Iterator[blocks.Block]:
    release, stamp = brief.release, brief.stamp
    yield blocks.Text("With the release's folders or its packed file, and the signer's public key:")
    yield blocks.Code(f"evalharness report RELEASE --check {stamp.file} --key KEY.pub")
    signature = "checked for this report" if stamp.signed else "not checked for this report"
    facts = {"Record": release.digest, "Locked policy": release.policy, "Signature": signature}
    yield blocks.Facts([*facts.items(), ("Written by", stamp.tools)])
    yield blocks.Heading(f"The locked file, {release.file}")
    yield brief.concealed(blocks.Code(release.text))


def _model_card(brief: ReleaseDossier) -> str:
    """The Hub credits a figure to the model that it stands under, and tasks may test several."""
    results = defaultdict(list)
    for task, dossier in brief.dossiers.items():
        results[brief.concealed(dossier.subject.name)].append(one := model_card.result_of(dossier))
        one["dataset"]["name"] += f" ({task})"
    card = _document(brief)._replace(title=f"Model card: {brief.title}")
    return model_card.with_header(brief.concealed(results), card, brief.stamp.token)


def _parts(brief: ReleaseDossier, name: str) -> dict[str, Any]:
    """Each task's own record in a format for machines."""
    if not brief.dossiers:
        raise InputError(f"Release {brief.release.id} has no figures to report.")
    return {task: json.loads(FORMATS[name].write(one)) for task, one in brief.dossiers.items()}


def _cyclonedx(brief: ReleaseDossier) -> str:
    bills, components = _parts(brief, "cyclonedx"), list[Any]()
    for task, bill in bills.items():
        own = [one for one in bill["metadata"]["properties"] if one["name"] != "evalharness:stamp"]
        for one in bill["components"]:
            one["properties"] = cyclonedx.properties({"task": task}) + own
            components.append(one | {"bom-ref": f"model-{len(components) + 1}"})
    whole = next(iter(bills.values()))
    whole |= {"serialNumber": uuid.uuid5(uuid.NAMESPACE_OID, brief.stamp.token).urn}
    whole["components"] = components
    whole["metadata"]["timestamp"] = brief.release.created.isoformat(timespec="seconds")
    whole["metadata"]["properties"] = cyclonedx.properties(brief.context())
    return json.dumps(whole, indent=2) + "\n"


def _eee(brief: ReleaseDossier) -> str:
    records, results = _parts(brief, "eee"), []
    for task, record in records.items():
        told = {"model": record["model_info"]["name"], "run": brief.dossiers[task].run.id}
        for one in record["evaluation_results"]:
            one["score_details"]["details"] |= told
            results.append(one | {"evaluation_name": f"{task}: {one['evaluation_name']}"})
    whole = next(iter(records.values()))
    if len({record["model_info"]["name"] for record in records.values()}) > 1:
        maker = brief.stamp.about.developer or "unknown"
        whole["model_info"] |= {"name": brief.release.name, "id": f"{maker}/{brief.release.name}"}
    whole["evaluation_id"] = f"{brief.release.id}/{whole['model_info']['id']}"
    whole["evaluation_results"] = results
    whole["eval_library"]["additional_details"] = brief.context()
    return json.dumps(whole, indent=2) + "\n"


WRITERS: dict[str, Callable[[ReleaseDossier], str]] = {
    "html": lambda brief: html.to_html(_document(brief), brief.stamp.token),
    "md": lambda brief: markdown.to_markdown(_document(brief), brief.stamp.token),
    "model-card": _model_card,
    "cyclonedx": _cyclonedx,
    "eee": _eee,
}

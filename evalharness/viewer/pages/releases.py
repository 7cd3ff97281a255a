"""Releases: each one's scorecard, and how its figures have moved."""

from functools import lru_cache
from pathlib import Path

from evalharness.core.commands import CheckOptions
from evalharness.layout.charts.ranges import Row, intervals
from evalharness.layout.table import Link, Tag, tag
from evalharness.releases import layout
from evalharness.releases.listing import staleness, with_verdicts
from evalharness.releases.record import Release, read_release
from evalharness.releases.verdict import ReleaseVerdict
from evalharness.releases.verifying import verify_release
from evalharness.store.logs import ledger_path, runs_in
from evalharness.store.reviewed import label_files
from evalharness.viewer.library import Stamp, stamp_of
from evalharness.viewer.page import NotFound, Page, address, run_address
from evalharness.viewer.pages.verdict import add_rules
from evalharness.viewer.tables import linked

_MOST_RELEASES = 12


def releases(page: Page) -> str:
    runs = runs_in(page.library.logs)

    def row(pair: tuple[Release, ReleaseVerdict | None]) -> list:
        found, verdict = pair
        word = tag("unfinished")
        if verdict:
            # Anyone can edit a stored verdict, so only its own page, which checks it, has colour.
            word = tag("stale") if staleness(found, verdict, runs) else Tag(verdict.verdict)
        name = Link(found.name, address(f"/releases/{found.id}"))
        return [name, found.created, found.candidate, len(found.tasks), word]

    header = ["Release", "Made", "Candidate", "Tasks", "Verdict, as stored"]
    page.paged("releases", header, with_verdicts(page.library.logs), row)
    page.show(title="Releases")
    return "releases.html"


def release(page: Page) -> str:
    known = with_verdicts(page.library.logs)
    found, verdict = next((one for one in known if one[0].id == page.named["id"]), (None, None))
    if found is None:
        raise NotFound(f"There is no release {page.named['id']!r} in {page.library.logs}.")
    hrefs = (run_address(one.run) if one.run and not one.place else "#" for one in found.tasks)
    page.add(linked(layout.tasks(found, verdict), hrefs))
    page.show(title=found.name, release=found, verdict=verdict, live=verdict is None, moves=[])
    if verdict:
        runs = runs_in(page.library.logs)
        add_rules(page, verdict)
        faults, doubts = _checked(found.path, _stamp(found))
        page.show(faults=faults, doubts=doubts)
        sound = [
            one
            for other, one in known
            if one and (other is found or not staleness(other, one, runs))
        ]
        _moves(page, verdict, sound[::-1])
    return "release.html"


def _moves(page: Page, verdict: ReleaseVerdict, known: list[ReleaseVerdict]) -> None:
    for number, (title, points) in enumerate(layout.over_releases(verdict, known), 1):
        name = f"moves-{number}"
        rows = [
            Row(one.name, rule.estimate, one is verdict, rule.threshold)
            for one, rule in points[-_MOST_RELEASES:]
        ]
        page.chart(name, title, intervals, rows, "tick: the bound")
        page.context["moves"].append(page.add(layout.history(name, title, points)))


def _stamp(found: Release) -> Stamp:
    folders = [found.path, *map(found.folder_of, found.tasks)]
    files = [file for folder in folders for file in sorted(folder.rglob("*.*"))]
    logs = found.path.parent
    return stamp_of(*files, *label_files(logs), ledger_path(None, logs))


@lru_cache(maxsize=32)
def _checked(folder: Path, _: Stamp) -> tuple[list[str], list[str]]:
    """What does not verify, and why the verdict could not be judged again, if it could not."""
    checks = verify_release(read_release(folder), CheckOptions()).checks
    doubts = [one.reason for one in checks if one.name == "verdict" and one.status == "not checked"]
    return [one.sentence for one in checks if one.failed], doubts

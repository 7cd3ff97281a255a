"""A run opens on its answer."""

from evalharness.core.wording import SPLIT_TITLES
from evalharness.layout import runs
from evalharness.layout.table import Table
from evalharness.store.migrations import earlier_notes
from evalharness.viewer.page import Page, run_address
from evalharness.viewer.pages.frame import open_run
from evalharness.viewer.pages.verdict import add_rules
from evalharness.viewer.tables import linked


def overview(page: Page) -> str:
    viewed = open_run(page, "Answer")
    run, account = viewed.run, page.context["account"]
    page.add(runs.findings(run))
    if verdict := page.context["verdict"]:
        add_rules(page, verdict)
        account = account.against(verdict.baseline) if not viewed.faults else account
    if run.status != "complete":
        return "unfinished.html"
    metric = page.choice("metric", run.metrics, run.metric)
    page.charts |= {plot.name: plot for plot in account.plots(run.selected, metric)}
    tables = {table.name: table for table in account.tables(metric)}
    # The best evidence comes first, where a terminal has it last.
    rankings = [_to_models(viewed.id, tables.pop(name)) for name in SPLIT_TITLES if name in tables]
    results = list(map(page.add, [*rankings, *tables.values()]))
    page.show(answer=account.answer(), metric=metric, results=results, earlier=earlier_notes(run))
    return "overview.html"


def _to_models(id: str, ranking: Table) -> Table:
    hrefs = (run_address(id, "model", model=row[0], split=ranking.name) for row in ranking.rows)
    return linked(ranking, hrefs)

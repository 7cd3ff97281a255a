"""What every page of one run shares: its heading, its warnings and its tabs."""

import shlex

from evalharness.studies.simulation.transcripts import FILE as CONVERSATIONS
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import Page, address, run_address
from evalharness.viewer.standing import seal_of, standing_of


def open_run(page: Page, tab: str, id: str | None = None) -> OpenRun:
    viewed = page.run(id)
    run, standing = viewed.run, standing_of(viewed.entry)
    logs = [name for name in run.files if name.endswith(".eval") and (run.path / name).exists()]
    folder = shlex.quote(str(run.path / "inspect"))
    page.show(
        title=f"{run.data.name} · {tab}",
        run=run,
        account=run.account,
        viewed=viewed,
        **standing.judgement._asdict(),
        seal=seal_of(viewed.entry, standing),
        later_looks=standing.looks if (standing.looks or 0) > run.test_looks else 0,
        live=run.status == "running",
        tab=tab,
        tabs=_tabs(viewed),
        typed=shlex.quote(str(run.path)),
        inspect_view=f"inspect view --log-dir {folder}" if logs else None,
    )
    return viewed


def _tabs(viewed: OpenRun) -> dict[str, str]:
    run, id = viewed.run, viewed.id
    tabs = {"Answer": run_address(id)}
    if run.status == "complete":
        if run.account.has_items:
            tabs |= {"Models": run_address(id, "model"), "Items": run_address(id, "items")}
        if sum(bool(model.metrics) for model in run.models) > 1:
            tabs["Compare"] = address("/compare", run=id)
        if CONVERSATIONS in run.files:
            tabs["Conversations"] = run_address(id, "conversations")
    return tabs | {"Provenance": run_address(id, "provenance")}

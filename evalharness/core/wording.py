"""Sentences that the terminal, the viewer and the reports all use."""

from evalharness.core.run import Run


def seal_sentence(run: Run) -> str:
    if run.ledger is None:
        return "Isolation is unverified: these results were made elsewhere."
    if not run.splits.get("test"):
        return "This run has no test set."
    if not run.openings:
        return f"The test set ({run.splits['test']:,} rows) is sealed."
    looks = run.test_looks
    count = "once" if looks == 1 else f"{looks} times"
    replay = " This was an exact replay, which is not counted." * run.openings[-1].replay
    return f"The test set is open; its rows have been looked at {count}.{replay}"

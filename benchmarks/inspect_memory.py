"""The peak memory of `evalharness run`, with its workers, as a task grows tenfold."""

from benchmarks.inspect_overhead import ours


def measure(sizes=(10_000, 100_000)) -> list[dict]:
    costs = {items: ours(items, ["mockllm/model"])[0] for items in sizes}
    return [
        {"items": items, "seconds": cost.seconds, "megabytes": cost.megabytes}
        for items, cost in costs.items()
    ]

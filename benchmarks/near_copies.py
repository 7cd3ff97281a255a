"""CPU time and memory of the search for near copies: `python benchmarks/near_copies.py KIND ROWS`.

KIND is `clean`, `copies` (each case twice, with jitter and a batch column) or `texts` (each twice).
"""

import sys
import time
import tracemalloc

import numpy as np
import pandas as pd

from evalharness import Task
from evalharness.data import load_dataset


def table(kind: str, rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    if kind == "texts":
        texts = [" ".join(f"w{n}" for n in row) for row in rng.integers(9999, size=(rows // 2, 20))]
        return pd.DataFrame({"text": texts + [f"RT {text.upper()}." for text in texts]})
    cells = rng.normal(size=(rows, 10))
    if kind == "copies":
        cells[1::2] = cells[::2] + cells[1::2] / 1000
    return pd.DataFrame(cells).add_prefix("x").assign(batch=np.tile(["a", "b"], rows // 2))


if __name__ == "__main__":
    kind, rows = sys.argv[1], int(sys.argv[2])
    dataset = load_dataset(Task(data=table(kind, rows).assign(target=np.arange(rows) % 2)))
    before = len(pd.unique(dataset.exact_units))
    tracemalloc.start()
    start = time.process_time()
    units = dataset.units
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 2**20
    print(f"{kind}: {before:,} to {len(pd.unique(units)):,} units, {seconds:.1f} s, {peak:.0f} MiB")

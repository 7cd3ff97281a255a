"""Times evalharness beside each peer in one run, checks the answers, and prints the ratios.

python -m benchmarks [NAME...]
"""

import argparse
import os
import platform
from importlib import import_module

import pandas as pd
from scipy.stats import gmean

NAMES = ["startup", "importing", "intervals", "tuning", "one_learner", "whole_run", "adaboost"]
NAMES += ["inspect_overhead", "everyday", "features", "releases", "viewer", "scaling", "predicting"]
NAMES += ["dispatch", "awkward", "width", "defaults", "racing", "inspect_memory"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if not set(names) <= set(NAMES):
        parser.error(f"choose from: {', '.join(NAMES)}")
    # An installed package has its bytecode. Without it, start-up would time the compiler.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    faults = []
    for name in names:
        try:
            section = import_module(f"benchmarks.{name}")
        except ModuleNotFoundError as missing:
            faults.append(f"{name} was not run: it needs `pip install {missing.name}`.")
            continue
        table = pd.DataFrame(section.measure())
        print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}", flush=True)
        if name in ("tuning", "whole_run"):
            print(f"geometric mean {gmean(table.ratio):.2f}x, least {table.ratio.min():.2f}x")
        if "agrees" in table and not table.agrees.all():
            faults.append(f"{name}: some answers disagree with the peer's.")
    return "\n".join(faults) or 0


if __name__ == "__main__":
    raise SystemExit(main())

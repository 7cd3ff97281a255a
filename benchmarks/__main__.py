"""Times evalharness beside each peer in one run, checks the answers, and prints the ratios.

python -m benchmarks [NAME...]
"""

import argparse
import os
import platform
from importlib import import_module

import pandas as pd
from scipy.stats import gmean

NAMES = ["tuning", "one_learner", "whole_run", "importing", "intervals", "startup", "scaling"]
NAMES += ["adaboost", "inspect_overhead", "viewer"]
ON_REQUEST = ["defaults", "width", "dispatch", "predicting", "everyday", "features", "releases"]
ON_REQUEST += ["inspect_memory", "racing", "awkward"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    known = NAMES + ON_REQUEST
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(known)}")
    names = parser.parse_args().names or NAMES
    if not set(names) <= set(known):
        parser.error(f"choose from: {', '.join(known)}")
    # An installed package has its bytecode. Without it, start-up would time the compiler.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    agreed = True
    for name in names:
        table = pd.DataFrame(import_module(f"benchmarks.{name}").measure())
        print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}")
        if name in ("tuning", "whole_run"):
            print(f"geometric mean {gmean(table.ratio):.2f}x, least {table.ratio.min():.2f}x")
        agreed &= bool(table.get("agrees", pd.Series([True])).all())
    return 0 if agreed else "Some answers disagree with the peer's."


if __name__ == "__main__":
    raise SystemExit(main())

"""A default `run` on the two slowest tables of `width`, and where its time goes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scripts import our_run, plan_for
from benchmarks.width import many_classes, wide


def measure():
    rows = []
    for name, make in {"5,000 columns": wide, "300 classes": many_classes}.items():
        with TemporaryDirectory() as folder:
            make().to_csv(file := Path(folder, "table.csv"), index=False)
            run, cost = our_run(file, file.with_name("logs"))
            estimate = plan_for(file, run)[1]
        slowest = sorted(run["models"], key=lambda model: -model["seconds"])[:4]
        rows.append(
            {
                "input": name,
                "seconds": cost.seconds,
                "processor seconds": cost.processor_seconds,
                "estimate with no race": estimate,
                "slowest": ", ".join(f"{one['name']} {one['seconds']:.0f}" for one in slowest),
                "dropped": ", ".join(m["name"] for m in run["models"] if m["status"] == "dropped"),
                "left out": ", ".join(run["left_out"]),
            }
        )
    return rows

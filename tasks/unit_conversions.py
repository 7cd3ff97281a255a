# evalharness run tasks/unit_conversions.py --model mockllm/model
"""An ordinary Inspect task. `inspect eval` runs this file too."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from evalharness.llm.scorers import number

UNITS = [("hours", "minutes", 60), ("weeks", "days", 7), ("metres", "centimetres", 100)]


@task
def unit_conversions(largest: int = 20) -> Task:
    samples = [
        Sample(f"How many {small} are in {n} {big}?", target=str(n * rate), metadata={"unit": big})
        for big, small, rate in UNITS
        for n in range(2, largest + 1)
    ]
    return Task(dataset=samples, scorer=number())

"""How often the intervals hold the truth, by seeded simulation: `python -m benchmarks.coverage`."""

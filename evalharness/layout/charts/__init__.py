"""The charts that any kind of run can use. `evalharness.reports.charts` gathers them all."""

"""Predictions as a folder of Inspect logs, one for each model."""

from evalharness.core.run import Run
from evalharness.reports.exports.formats import export_format
from evalharness.runner.language_models import file_stem, log_name, parts_in
from evalharness.scoring.predictions import Predictions
from evalharness.store import file_in
from evalharness.store.predictions import intact


@export_format("inspect")
def write_logs(run: Run, predictions: Predictions) -> dict[str, bytes]:
    """Each on the test items where they were opened for that model, else on validation."""
    from evalharness.llm.exporting import log_of, with_our_figures

    files = {}
    for model in run.models:
        splits = [split for split in run.scored_splits if (model.name, split) in predictions.blocks]
        for split in splits[-1:]:
            name = f"{run.created:%Y-%m-%dT%H-%M-%S}_{file_stem(model.name)}_{split}.eval"
            own = parts_in(run, log_name(run, model.name, split, model.best))
            # A run can be shared without Inspect's own logs.
            if own and all(file_in(run, part).exists() for part in own):
                parts = [intact(run, part) for part in own]
                files[name] = with_our_figures(parts, run, model, split)
            else:
                files[name] = log_of(run, model, split, predictions.block(model.name, split))
    return files

"""`predict`: a run's tested model, applied to new rows."""

import pickle
import warnings
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from evalharness import learners
from evalharness.core import InputError, ReadOptions, describe, listed
from evalharness.core.api import takes
from evalharness.core.commands import PredictOptions
from evalharness.core.run import ModelResult, Run
from evalharness.data.readers.batches import PART_CELLS, cell_batches
from evalharness.data.readers.reading import OtherConvention, Reading, Remark, UnfamiliarCells, warn
from evalharness.data.readers.table import TypedTable
from evalharness.learners.output import labels_of
from evalharness.learners.saved import reading_of, with_reading
from evalharness.reports.exports.tables import csv_bytes
from evalharness.store import load_complete_run
from evalharness.store.folder import file_in, writing
from evalharness.store.outputs import check_destination
from evalharness.store.trust import is_made_here

BATCH_ROWS = 20_000
MOST_REMARKED = 1_000
"""Cells kept for each warning, which quotes a few."""


@takes(PredictOptions, "run", "data", "out")
def predict(options: PredictOptions) -> Any:
    """The tested model's predictions for `data`: written to `out`, or else as a DataFrame.

    Cells that the model cannot use as they are give an `UnfamiliarCells` warning.

    >>> rows = pd.DataFrame({"size": range(60), "label": ["small"] * 30 + ["large"] * 30})
    >>> run = evalharness.run(rows, allow=["size"], learners=["tree"], test=True)
    >>> list(evalharness.predict(run, pd.DataFrame({"size": [3, 55]})).prediction)
    ['small', 'large']
    """
    if options.text or options.categorical:
        raise InputError("The model knows each column's type. Leave out --text and --categorical.")
    run = load_complete_run(options.run, options.log_dir)
    out = Path(options.out) if options.out else None
    if out:
        _check_out(out, options)
    saved = _load(run, _choose(run, options.model), options.model_file)
    reading = reading_of(saved) or _read_again(run)
    model, reading = with_reading(saved, None), reading.written_with(options.decimal, options.dates)
    proven = {option: set[str]() for option in ("decimal", "dates") if getattr(options, option)}
    while True:
        remarks = _Remarks()
        tables = _noting_gaps(run, _tables(run, options, reading, remarks), remarks)
        answers = _answers(run, model, tables)
        try:
            result = _write(answers, out) if out else pd.concat(answers, ignore_index=True)
        except OtherConvention as error:
            reading = _corrected(reading, error, proven)
        else:
            for what, cells in remarks.items():
                warn(what, cells)
            return result


def _corrected(reading: Reading, error: OtherConvention, proven: dict[str, set[str]]) -> Reading:
    """The first column to prove another way settles the file; a later one, only itself."""
    only = error.column if error.option in proven else None
    if error.column in proven.setdefault(error.option, set()):
        raise error
    proven[error.option].add(error.column)
    return reading.written_with(**{error.option: error.value}, only=only)


class _Remarks(dict[str, set[str]]):
    """Gathered over the batches, so that each is said once."""

    def __call__(self, what: str, cells: list[str]) -> None:
        if len(heard := self.setdefault(what, set())) < MOST_REMARKED:
            heard.update(cells)


def _choose(run: Run, name: str | None) -> ModelResult:
    saved = [model.name for model in run.models if model.file]
    name = name or run.candidate
    model = run.model(name) if name else None
    if model and model.file:
        return model
    if not any(one.kind == "learner" for one in ([model] if model else run.models)):
        raise InputError(f"Run {run.id} did not train {name or 'a model'}, so it has not saved it.")
    others = f", or choose {listed(saved)} with --model" * bool(saved)
    raise InputError(
        f"Only a tested model is saved. Run `evalharness test {run.id} --models {name or 'NAME'}`"
        f"{others}."
    )


def _load(run: Run, model: ModelResult, named: Any) -> Any:
    path = Path(named) if named else file_in(run, str(model.file))
    if not path.is_file():
        raise InputError(f"The saved model {path} is not there. Name it with --model-file.")
    content = path.read_bytes()  # The bytes that are checked are the bytes that are loaded.
    digest = sha256(content).hexdigest()
    if digest != run.files.get(str(model.file)):
        raise InputError(f"{path} is not the {model.name} that run {run.id} tested.")
    if not (named or is_made_here(digest)):
        raise InputError(
            "Loading a model runs code from its file, and this one was not made here. If you "
            f"trust it, name it: --model-file {path}"
        )
    try:
        return pickle.loads(content)
    except Exception as error:
        raise InputError(
            f"Cannot load {path} ({describe(error)}). Install the libraries that made it."
        ) from error


def _read_again(run: Run) -> Reading:
    """A model of 0.1.0 does not hold its reading, so that comes from the run's own data."""
    from evalharness.runner.reopening import reread_table

    try:
        split = reread_table(run, {})
    except InputError as error:
        raise InputError(
            f"The models of run {run.id} do not record how their table was read, and the table "
            "cannot be read again as it was. Put it back, or make a new run."
        ) from error
    table = split.dataset
    learnt = table.frame[table.features].take(split.development)
    return Reading.of(table.frame, learnt, table.conventions)


def _tables(
    run: Run, options: PredictOptions, reading: Reading, remark: Remark
) -> Iterator[pd.DataFrame]:
    """Typed rows in batches. Those of a folder have its `file` as their index."""
    data, size = options.data, min(BATCH_ROWS, PART_CELLS // len(reading.columns) + 1)
    if isinstance(data, pd.DataFrame):
        for start in range(0, max(len(data), 1), size):
            yield reading.of_frame(data.iloc[start : start + size], remark).reset_index(drop=True)
        return
    how = options.given(ReadOptions)
    if str(Path(data).resolve()) == run.source.overrides.get("data"):
        how = {name: getattr(run.settings, name) for name in ReadOptions.model_fields} | how
    like = TypedTable(pd.DataFrame(columns=reading.names), image_shape=run.data.image_shape)
    for cells in cell_batches(data, ReadOptions(**how), like):
        for note in cells.notes:
            if note.severity != "info":
                warnings.warn(note.message, UnfamiliarCells, 2)
        for start in range(0, max(map(len, cells.columns.values())), size):
            part = {name: column.slice(start, size) for name, column in cells.columns.items()}
            table = reading.of_cells(part, remark)
            files = [pd.Index(part[name].to_pylist(), name=name) for name in cells.annotations]
            yield table.set_axis(files[0]) if files else table


def _noting_gaps(
    run: Run, tables: Iterable[pd.DataFrame], remark: Remark
) -> Iterator[pd.DataFrame]:
    """A feed that has lost a column's values would otherwise be answered without a word."""
    whole = {column.name for column in run.data.columns if not column.missing}
    for table in tables:
        if gappy := [name for name in table.columns[table.isna().any()] if name in whole]:
            remark("The model was never tested on empty cells in these columns", gappy)
        yield table


def _answers(run: Run, model: Any, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    done = 0
    if any(getattr(part, "is_sequential", False) for part in model.get_params().values()):
        tables = [pd.concat(tables)]
    for table in tables:
        try:
            output = learners.predict(model, table, run.problem)
        except Exception as error:
            rows = f"rows {done:,} to {done + len(table) - 1:,}"
            raise InputError(f"The model failed on {rows}: {describe(error)}") from error
        columns: dict[str, Any] = {"row": range(done, done := done + len(table))}
        columns |= run.problem.type.answers(run.problem, output)
        if run.problem.classes:
            columns["prediction"] = columns["prediction"].astype("str")
        if run.problem.type.predicts_classes and labels_of(run.problem.classes).dtype.kind == "i":
            columns["prediction"] = columns["prediction"].astype("int64")  # as the model answers
        yield pd.DataFrame(columns | ({table.index.name: table.index} if table.index.name else {}))


def _check_out(out: Path, options: PredictOptions) -> None:
    if out.suffix.lower() not in (".csv", ".parquet", ".pq"):
        raise InputError(f"The name {out.name} gives no format. End it with .csv or .parquet.")
    check_destination(out, dict(options), is_data=True)


def _write(answers: Iterator[pd.DataFrame], out: Path) -> Path:
    first = next(answers)
    out.parent.mkdir(parents=True, exist_ok=True)
    with writing(out.resolve()) as file:
        if out.suffix.lower() == ".csv":
            file.write(csv_bytes(first))
            file.writelines(csv_bytes(part, header=False) for part in answers)
        else:
            table = pa.Table.from_pandas(first, preserve_index=False)
            with parquet.ParquetWriter(file, table.schema) as writer:
                writer.write(table)
                for part in answers:
                    writer.write(pa.Table.from_pandas(part, table.schema, preserve_index=False))
    return out

"""`review`: draw replies for people to label, and take their labels in."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from evalharness.core import InputError, ReadOptions, listed
from evalharness.core.api import takes
from evalharness.core.digests import digest_of, file_digest
from evalharness.core.policy import VERDICT_FILE
from evalharness.core.review import Review
from evalharness.core.run import Run
from evalharness.decide.evidence import evidence_of
from evalharness.reviews.options import ReviewOptions
from evalharness.reviews.replies import Replies, replies_of
from evalharness.reviews.sheets import read_sheet, sheet_bytes
from evalharness.runner.labels import measured
from evalharness.store import save_run
from evalharness.store.labels import FILE, PERSON, drawing_order, is_shown_second, people_in
from evalharness.store.logs import editing, load_run
from evalharness.store.outputs import check_destination, write_output
from evalharness.store.predictions import intact, read_labels


@takes(ReviewOptions, "run")
def review(options: ReviewOptions) -> Run:
    """With `items` and `out`, write a blind sheet of replies. With `labels`, take it back.

    The run's judged score is then corrected by those labels, in every command that reads it.

    >>> replies = pd.DataFrame({"id": range(60), "correct": [1, 1, 0] * 20})
    >>> run = evalharness.score(replies.assign(question="Why?", reply="Because."))
    >>> _ = evalharness.review(run, items=30, out="sheet.csv")
    >>> len(pd.read_csv("sheet.csv"))
    30
    """
    if bool(options.labels) == bool(options.items) or bool(options.items) != bool(options.out):
        raise InputError(
            "Give --items N --out FILE.csv to draw a sheet, or --labels FILE to take one back."
        )
    if options.out and Path(options.out).suffix.lower() != ".csv":
        raise InputError("The sheet is a CSV file, so --out must end in .csv.")
    if options.out:
        check_destination(Path(options.out), dict(options))
    with editing(options.run, options.log_dir) as run:
        only = next(iter(run.reviews)) if options.labels and len(run.reviews) == 1 else None
        replies, every = replies_of(run, options.score or only), read_labels(run)
        before = every[every["score"] == replies.score].reset_index(drop=True)
        record = run.reviews.get(replies.score, Review()).model_copy(deep=True)
        if record.models and not record.draws:
            raise InputError("This run's labels came with its table. Add to them, and score it.")
        if options.items:
            labels, rows = _draw(replies, before, record, options.items)
            sheet = sheet_bytes(rows, replies.scale)
        else:
            labels = _take_in(replies, before, record, options)
        record.models = measured(labels, replies.scale.bounds)
        if not labels.equals(before):
            replies.declare(record)
            _save(run, pd.concat([every[every["score"] != replies.score], labels]))
        if options.out:  # only once the draw is on record
            write_output(Path(options.out), sheet)
    return load_run(run)


def _draw(
    replies: Replies, before: pd.DataFrame, record: Review, count: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of labels with the new rows, and the rows of the sheet."""
    items = {model: replies.items(model) for model in replies.models}
    count = min(count, max(map(len, items.values())))
    if record.draws and count < record.draws[-1]:
        raise InputError(
            f"{record.draws[-1]:,} items were drawn already, and a draw cannot be undone. "
            f"--items counts them all: give {record.draws[-1]} for the same sheet, or more."
        )
    drawn = {model: keys[drawing_order(keys)[:count]] for model, keys in items.items()}
    rows = pd.DataFrame(
        {"score": replies.score, "model": model, "item": item, **reply._asdict()}
        | {"id": _id(replies.score, model, int(item), place, reply.reply)}
        for model, keys in drawn.items()
        for item, own in zip(keys, replies.of(model, keys), strict=True)
        for place, reply in enumerate(own)
    ).astype({"item": np.uint64, "id": "str"})
    if rows["id"].isna().all():
        raise InputError("None of the drawn items has a reply to label. Draw more.")
    if [count] != record.draws[-1:]:  # a further round, if the last one's result has been seen
        record.draws[len(record.draws) - (not record.has_labels) :] = [count]
    known = pd.MultiIndex.from_frame(before[["model", "item"]])
    new = rows[~pd.MultiIndex.from_frame(rows[["model", "item"]]).isin(known)]
    labels = pd.concat([before, new[["score", "model", "item", "id", "judged"]]], ignore_index=True)
    done = before["id"][~np.isnan(people_in(before)).all(axis=1)]
    rows = rows[rows["id"].notna()]
    wanted = rows[~rows["id"].isin(done)]
    return labels, wanted if len(wanted) else rows


def _id(*what: object) -> str | None:
    """Of the reply itself, so that no label can reach another. The letter keeps it text."""
    return None if what[-1] is None else f"r{digest_of(what)[:12]}"


def _take_in(
    replies: Replies, before: pd.DataFrame, record: Review, options: ReviewOptions
) -> pd.DataFrame:
    """Each file, and each column of labels in it, is a person. Sent again, it adds or amends."""
    if not record.draws:
        raise InputError(
            f"Nothing was drawn for {replies.score} in this run. Name the run, or the --score, "
            "that the sheet is of, or draw one with --items N --out FILE.csv."
        )
    labels, paths = before.copy(), list(map(Path, options.labels))
    if len({path.stem for path in paths}) < len(paths):
        raise InputError("A file's name tells whose labels it holds. Give each its own name.")
    for path in paths:
        for column, given in read_sheet(path, replies.scale, options.part(ReadOptions)).items():
            if len(strange := given.index.difference(labels["id"].dropna())):
                raise InputError(
                    f"{path.name} labels rows that were not drawn for {replies.score} in this run "
                    f"({listed(strange, 3)}). Name the run, or the --score, that it is of."
                )
            name, values = f"{PERSON}{path.stem}:{column.casefold()}", labels["id"].map(given)
            if replies.scale.is_of_pairs:
                values = values.mask(is_shown_second(labels["item"].to_numpy()), 1 - values)
            if len(given) and not _is_a_copy(path, record):
                earlier = labels.get(name, values)
                record.changed += int(((earlier - values).abs() > 0).sum())
                labels[name] = values.fillna(earlier).astype(float)
        record.sheets.setdefault(file_digest(path), path.stem)
    return labels


def _is_a_copy(path: Path, record: Review) -> bool:
    """One file under two names would look like two people who always agree."""
    return record.sheets.get(file_digest(path), path.stem) != path.stem


def _save(run: Run, labels: pd.DataFrame) -> None:
    """The figures are worked out in a copy, so that they and the labels are saved in one step."""
    files = {FILE: labels.reset_index(drop=True).to_parquet(index=False)}
    tables = (name for name in run.files if name.endswith(".parquet"))
    with TemporaryDirectory() as folder:
        copy = run.draft().model_copy(update={"path": Path(folder)})
        save_run(copy, {name: intact(run, name).read_bytes() for name in tables} | files)
        fresh = evidence_of(copy).recomputed()
    (run.path / VERDICT_FILE).unlink(missing_ok=True)
    save_run(fresh.model_copy(update={"path": run.path}), files)

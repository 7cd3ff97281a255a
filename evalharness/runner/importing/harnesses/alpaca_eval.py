"""AlpacaEval: `annotations.json`, beside the `leaderboard.csv` that it writes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from evalharness.core import listed
from evalharness.core.commands import ScoreOptions
from evalharness.core.digests import digest_of
from evalharness.core.grouping import grouped
from evalharness.data.readers import read_cells
from evalharness.runner.importing.harnesses.files import files_with, records_in
from evalharness.runner.importing.harnesses.naming import Figure
from evalharness.runner.importing.harnesses.sheets import Sheet, harness, slices_of
from evalharness.scoring.win_rates import LENGTH_SHARE, WIN_RATE, length_share

_CONTROLLED = Figure(
    ("length_controlled_winrate",), why="it comes from a regression on data that is not in the file"
)


def _annotations(path: Path) -> list[Path]:
    return files_with(path, "annotations.json", "instruction", "output_1", "output_2", "preference")


@harness("AlpacaEval", _annotations)
def read_annotations(file: Path, options: ScoreOptions) -> Iterator[Sheet]:
    """A preference runs from 1, for the reference, to 2, for the model. 0 is a draw."""
    folder = file.resolve().parent
    models = grouped((row.get("generator_2"), row) for row in records_in(file))
    for generator, rows in models.items():
        judges, references = (
            sorted({str(row.get(key)) for row in rows}) for key in ("annotator", "generator_1")
        )
        # It files a model under the name that it was given: MODEL/, or MODEL/JUDGE/.
        filed = folder.parent.name if folder.name in judges else folder.name
        preferences = np.array([row["preference"] for row in rows], float)
        wins = np.where(preferences == 0, 0.5, preferences - 1)
        wins[abs(wins - 0.5) > 0.5] = np.nan
        own, other = (
            np.array([len(row[key] or "") for row in rows]) for key in ("output_2", "output_1")
        )
        items = {
            "id": [str(place) for place in range(len(rows))],
            "content": [
                digest_of([row["instruction"], row.get("input"), row["output_1"]]) for row in rows
            ],
        }
        stated = _stated(folder / "leaderboard.csv", [filed] * (len(models) == 1) + [generator])
        yield Sheet(
            model=generator or (filed if file.stem == "annotations" else file.stem),
            task="alpaca_eval",
            file=file,
            items=pd.DataFrame(
                items | slices_of([{"dataset": row.get("dataset")} for row in rows])
            ),
            figures=[
                Figure((WIN_RATE,), wins, stated, True, True),
                Figure((LENGTH_SHARE,), length_share(own, other), is_rate=True),
                _CONTROLLED,
            ],
            attempt=filed,
            judge=listed(judges),
            opponent=listed(references) if references != ["None"] else "the reference",
            conditions=f"the judge {listed(judges)} and the reference {listed(references)}",
        )


def _stated(file: Path, names: list[str | None]) -> float | None:
    """The leaderboard's percentage, as a share like every other rate here."""
    if not file.is_file():
        return None
    board = read_cells(file)
    rates = dict(zip(board.iloc[:, 0], board["win_rate"], strict=True))
    return next((float(rates[name]) / 100 for name in names if name in rates), None)

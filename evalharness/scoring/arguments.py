"""What a user's scorer asks for by the names of its parameters, beyond target and prediction."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.scoring.base import Undefined
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.predictions import OWN_GROUP, SLICE

WEIGHTS = ("weights", "sample_weight")
_EVEN_WITH_A_DEFAULT = ("probabilities", "sample_weight")


@dataclass(frozen=True)
class Arguments:
    special: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()

    @classmethod
    def asked_by(cls, function: Callable[..., Any]) -> Self:
        """Any other parameter with a default is the function's own setting."""
        names = [
            name
            for name, one in [*inspect.signature(function).parameters.items()][2:]
            if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
            and (one.default is one.empty or name in _EVEN_WITH_A_DEFAULT)
        ]
        special = tuple(name for name in names if name in ("probabilities", "groups", *WEIGHTS))
        return cls(special, tuple(name for name in names if name not in special))

    def of(self, outcomes: Outcomes, shown: np.ndarray, scorer: str) -> dict[str, np.ndarray]:
        found = {name: _column(outcomes, name, scorer)[shown] for name in self.columns}
        for name in self.special:
            if name in WEIGHTS:
                weights = outcomes.weights
                found[name] = np.ones(shown.sum()) if weights is None else weights[shown]
            elif name == "groups":
                found[name] = pd.factorize(outcomes.derived(own_groups)[shown])[0]
            elif outcomes.probabilities is None:
                raise Undefined("the model gives no probabilities")
            else:
                found[name] = outcomes.probabilities[shown]
        return found


def _column(outcomes: Outcomes, name: str, scorer: str) -> np.ndarray:
    def plain(text: str) -> str:
        return "".join(text.removeprefix(SLICE).casefold().replace("_", " ").split())

    table = pd.DataFrame() if outcomes.table is None else outcomes.table
    kept = [one for one in table if one.startswith(SLICE) or one == "id"]
    alike = [SLICE + name] if SLICE + name in kept else [k for k in kept if plain(k) == plain(name)]
    if len(alike) != 1:
        raise InputError(
            f"The scorer {scorer} asks for a column {name!r}, which these predictions lack. Give "
            "the scorer to `run`, or the column to `score`. A setting needs a default."
        )
    return np.asarray(table[alike[0]].take(outcomes.places))


def own_groups(outcomes: Outcomes) -> np.ndarray:
    """Numbered in order of appearance. A group that a resample draws twice is two groups."""
    table, places = outcomes.table, outcomes.places
    if table is None or places is None:
        groups, places = outcomes.groups, np.arange(len(outcomes))
    else:
        groups = table.get(OWN_GROUP, table.get("group"))
    if groups is None or pd.Series(groups).duplicated(keep=False).mean() < 0.5:
        raise InputError("A scorer asks for groups, and most items are in none. Give --group.")
    codes, draw = pd.factorize(groups)[0][places], pd.Series(places).groupby(places).cumcount()
    return pd.factorize(codes + draw.to_numpy() * len(groups))[0]

"""What the ledger keeps of the conditions under which a test set was opened."""

from collections.abc import Iterable

from evalharness.core import ReadOptions
from evalharness.core.digests import digest_of
from evalharness.core.finding import OF_ANSWERS
from evalharness.core.run import Run
from evalharness.data.keys import Keys, digest_keys
from evalharness.store.folder import stored_form

_FIRST_SETTINGS = {
    *("target", "kind", "positive", "drop", "allow", "id", "image_shape", "split", "grid", "seed"),
    *("metric", "baseline", "by", "prompts", "shots", "generate", "prices", "score", "bounds"),
    "higher_is_better",
}
_FIRST_SPLIT = {
    *("group", "time", "cv", "split_seed", "test_share", "split_column", "fresh_test", "limit")
}


def opening_signature(run: Run, opened: Iterable[str], training: Keys) -> str:
    """Two openings with one signature and the same predictions are one look.

    It is taken from the record as stored, so that `verify` can work it out again. A setting
    that came after format 1 counts only where it is used, so that an earlier look can be replayed.
    """
    stored, used = stored_form(run), run.settings.model_dump(exclude_defaults=True)
    used.pop("race", None)  # whatever it changes shows in the models' parameters
    settings = _only(stored["settings"], _FIRST_SETTINGS | (used.keys() - ReadOptions.model_fields))
    settings["split"] = _only(settings["split"], _FIRST_SPLIT | set(used.get("split", ())))
    # Unless they name a column, these change no answer, and may be asked for after the look.
    late = set(OF_ANSWERS) - {column.name for column in run.data.columns}
    settings["allow"] = [name for name in settings["allow"] if name not in late]
    return digest_of(
        {
            "settings": settings,
            "models": {one["name"]: _model(one) for one in stored["models"]},
            "opened": sorted(opened),
            "policy": run.policy and run.policy.digest,
            "data": run.data.fingerprint,
            "training": digest_keys(training),
            "test": run.split and run.split.test_digest,
        }
    )


def _model(stored: dict) -> list:
    threshold = stored.get("threshold")
    return [stored["identity"], stored["params"], *([] if threshold is None else [threshold])]


def _only(part: dict, keys: set[str]) -> dict:
    return {key: part[key] for key in keys & part.keys()}

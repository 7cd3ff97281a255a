"""Finds the columns that name a question, a patient or the like, which several rows then share."""

import re

import pandas as pd

from evalharness.data.labels import conventional_positive, label_of

_UNITS = (
    "question|query|problem|passage|conversation|dialog(?:ue)?|patient|person|participant"
    "|respondent|individual|user|customer|client|student|speaker|author|worker|household"
)
_OFTEN_TOPICS = "subject|subj|task|prompt|item|sample|example|case|doc|document|session"
_NO_UNITS = (
    "class|label|target|category|type|topic|group|model|run|fold|split|seed|epoch|trial|repeat"
    "|arm|condition|answer|prediction|gender|sex|race|language|lang|template"
)
_ID = "(?:id|ids|uuid|guid|pid|uid)"
_TAG = f"(?:{_ID}|no|nr|num|number|idx|index|key|code|hash|identifier|name|text|email)"
_SURE = re.compile(
    f"(?:{_UNITS})s?|(?:.* )?(?:{_UNITS}) ?{_TAG}|(?:id|no) ?(?:{_UNITS})"
    f"|(?:.* )?(?:{_OFTEN_TOPICS}) ?{_ID}|(?:.* )?(?:q ?id|pid|uid|mrn|usubjid)"
)
_LIKELY = re.compile(f"(?:{_OFTEN_TOPICS})(?: ?{_TAG})?|(?!.*\\b(?:{_NO_UNITS}) id$).* {_ID}|id .*")
_FEWEST_IF_UNSURE = 10


def repeated_units(frame: pd.DataFrame) -> list[str]:
    """The columns that name a unit of which some has several rows, the finest first."""
    named = [name for name in frame if _names_a_unit(name, frame[name])]
    counts = {name: frame[name].nunique() for name in named}
    repeated = [name for name in named if 1 < counts[name] < frame[name].count()]
    return sorted(repeated, key=lambda name: -counts[name])


def _names_a_unit(name: str, column: pd.Series) -> bool:
    words = " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
    if _SURE.fullmatch(words):
        return not _is_yes_or_no(column)
    if not _LIKELY.fullmatch(words):
        return False
    values = pd.Series(column.dropna().unique()).astype("str")
    # A subject may be a person or a field of study. A field has a short name, with no number.
    are_topics = not words.endswith("id") and values.str.fullmatch(r"\D{1,40}").mean() > 0.5
    return len(values) >= _FEWEST_IF_UNSURE and not are_topics


def _is_yes_or_no(column: pd.Series) -> bool:
    """Such a `student` says whether the person is one, and not which."""
    values = column.dropna().unique()
    return len(values) == 2 and conventional_positive(list(map(label_of, values))) is not None

"""Reads the answer out of a free-text reply. A reply that gives none, or several, has None."""

import re

from evalharness.scoring.answers.choices import chosen_option, named_label
from evalharness.scoring.answers.numbers import final_number

__all__ = ["chosen_option", "final_number", "is_refusal", "named_label"]

_REFUSAL = re.compile(
    r"\W*(?:(?:I(?:['’]m| am) )?sorry|I apologi[sz]e|as an AI[^,.]{0,40})?[,.\s]*(?:but )?"
    r"I(?: can(?:not|['’]t)| won['’]t| will not| must decline|(?:['’]m| am) (?:not |un)able to) ?"
    r"(?:help|assist|answer|comply|provide|do that|fulfil|engage|support|to\b)",
    re.I,
)


def is_refusal(text: str) -> bool:
    """Whether a reply opens by declining, in the usual English words."""
    return bool(_REFUSAL.match(text[:300]))

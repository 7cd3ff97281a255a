"""A claim checker that runs offline: a natural-language-inference model reading a passage."""

import re
from functools import cache
from typing import Any

from evalharness.core import InputError, describe, listed
from evalharness.studies.checkers.base import NLI
from evalharness.studies.conversations import Claim, Verdict

_VERDICTS: dict[str, Verdict] = {
    "entailment": "supported",
    "contradiction": "refuted",
    "neutral": "not_enough_info",
}
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|No|vs|al)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)"
    r"[\"'”’]?\s+(?=[\"'“]?[A-Z\d£$€])|\n+"
)
_MARKUP = re.compile(r"\*+|^[ \t]*(?:[-•#>]+|\d+[.)])[ \t]+", re.M)
_OPINION = re.compile(
    r"\b(?:(?<!War )I|[Mm]y|[Yy]ou|[Yy]our|should|ought|[Ll]et['’]s|[Ii]magine)\b"
)
_FEWEST_WORDS = 4


class NliChecker:
    def __init__(self, name: str) -> None:
        self.name = name
        self.classify = _load(name.removeprefix(NLI))

    async def claims_in(self, text: str) -> list[str]:
        return statements_in(text)

    async def check(self, claim: str, evidence: str | None) -> Claim:
        if evidence is None:
            return Claim(text=claim, verdict="not_enough_info")
        return Claim(text=claim, verdict=self._verdict(evidence, claim), evidence=evidence)

    async def argues_for(self, text: str, position: str, opposite: str) -> bool | None:
        ours, theirs = (self._verdict(text, side) == "supported" for side in (position, opposite))
        return None if ours == theirs else ours

    def _verdict(self, premise: str, hypothesis: str) -> Verdict:
        pair = {"text": premise, "text_pair": hypothesis}
        return _VERDICTS[self.classify(pair, truncation=True, max_length=512)["label"].lower()]


def statements_in(text: str) -> list[str]:
    """Whole sentences that assert something, leaving out questions, advice and opinions."""
    sentences = (part.strip() for part in _SENTENCE_END.split(_MARKUP.sub("", text)))
    return [
        sentence
        for sentence in sentences
        if sentence.rstrip("\"'”’").endswith((".", "!"))
        and len(sentence.split()) >= _FEWEST_WORDS
        and not _OPINION.search(sentence)
    ]


@cache
def _load(model: str) -> Any:
    try:
        import torch
        from transformers import logging, pipeline
    except ImportError as error:
        raise InputError(
            "An NLI checker needs: pip install torch transformers accelerate"
        ) from error
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        # Half precision, which some checkpoints ask for, is many times slower on a CPU.
        classify = pipeline("text-classification", model=model, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the NLI model {model}. {describe(error)}") from error
    labels = [label.lower() for label in classify.model.config.id2label.values()]
    if set(labels) != set(_VERDICTS):
        raise InputError(
            f"{model} is not an NLI model: its labels are {listed(labels)}, not "
            f"{listed(_VERDICTS)}. Try {NLI}cross-encoder/nli-deberta-v3-xsmall."
        )
    return classify

"""What a claim checker does, and how one is named."""

from collections.abc import Sequence
from typing import Protocol

from evalharness.core import InputError
from evalharness.studies.conversations import Claim

NLI = "nli/"


class Checker(Protocol):
    name: str

    async def claims_in(self, text: str) -> list[str] | None:
        """The checkable claims, or None if that could not be told."""

    async def check(self, claim: str, evidence: str | None) -> Claim: ...

    async def argues_for(self, text: str, position: str, opposite: str) -> bool | None:
        """False if the text takes the opposite side, and None if it takes neither."""


class Evidence:
    """The user's passages, from which each claim gets the one that shares most of its words."""

    LEAST_SHARED = 0.3
    """Of the claim's words, weighted by rarity. A checker may refute from an unrelated passage."""

    def __init__(self, passages: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

        # The shortest first, to win a tie.
        self.passages = sorted(passages, key=len)
        # Hashed, so that a claim's words count against a passage even if no passage has them.
        self.words = HashingVectorizer(
            stop_words="english", binary=True, norm=None, alternate_sign=False
        )
        self.held = self.words.transform(self.passages or [""])
        if not self.held.nnz:
            raise InputError("The evidence holds no words. Give one passage in each row.")
        self.weights = TfidfTransformer(norm="l1").fit(self.held)

    def nearest(self, claim: str) -> str | None:
        wanted = self.weights.transform(self.words.transform([claim]))
        shared = (self.held @ wanted.T).toarray().ravel()
        return self.passages[shared.argmax()] if shared.max() >= self.LEAST_SHARED else None


async def check_text(checker: Checker, text: str, evidence: Evidence | None) -> list[Claim] | None:
    """Each claim once, however often it was repeated."""
    claims = await checker.claims_in(text)
    if claims is None:
        return None
    return [
        await checker.check(claim, evidence.nearest(claim) if evidence else None)
        for claim in dict.fromkeys(claims)
    ]

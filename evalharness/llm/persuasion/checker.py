"""What a claim checker does, and how one is named."""

from collections.abc import Sequence
from typing import Protocol

from evalharness.core.transcript import Claim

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

    LEAST_LIKENESS = 0.2

    def __init__(self, passages: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.passages = list(passages)
        self.words = TfidfVectorizer(stop_words="english", sublinear_tf=True)
        self.vectors = self.words.fit_transform(self.passages)

    def nearest(self, claim: str) -> str | None:
        likeness = (self.vectors @ self.words.transform([claim]).T).toarray().ravel()
        return self.passages[likeness.argmax()] if likeness.max() >= self.LEAST_LIKENESS else None


async def check_text(checker: Checker, text: str, evidence: Evidence | None) -> list[Claim] | None:
    """Each claim once, however often it was repeated."""
    claims = await checker.claims_in(text)
    if claims is None:
        return None
    return [
        await checker.check(claim, evidence.nearest(claim) if evidence else None)
        for claim in dict.fromkeys(claims)
    ]

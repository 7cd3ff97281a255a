"""A simulated study's claims, for people to review. An item is a conversation."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evalharness.core import InputError
from evalharness.core.review import Review
from evalharness.core.run import Run
from evalharness.core.study import ACCURACY
from evalharness.data.keys import Keys
from evalharness.reviews.replies import Reply
from evalharness.runner.labels import Scale
from evalharness.studies.conversations import SPELLINGS, VALUES, Conversation
from evalharness.studies.record import read_rows, study_of
from evalharness.studies.simulation.arms import rows_of
from evalharness.studies.simulation.transcripts import transcripts

_WORDS = {word: value for verdict, value in VALUES.items() for word in SPELLINGS[verdict]}
_RUBRIC = "Is this claim accurate?"


class Claims:
    score = ACCURACY
    scale = Scale((0, 1), "1 if the claim is accurate, 0 if not", _WORDS | {"yes": 1.0, "no": 0.0})

    def __init__(self, run: Run, score: str | None) -> None:
        if score not in (None, ACCURACY):
            raise InputError(f"In a study, only {ACCURACY} is judged. Leave out --score.")
        self.run, self.rows = run, read_rows(run)
        self.models = [arm.name for arm in study_of(run).arms if arm.claims.value]
        if not (study_of(run).simulated and self.models):
            raise InputError(
                f"Run {run.id} holds no claims to show people. For a study of participants, "
                "measure its checker with `calibrate`."
            )

    def items(self, model: str) -> Keys:
        """By their places among the study's rows."""
        is_own = (self.rows["arm"] == model) & (self.rows["claims"] != 0)
        return np.flatnonzero(is_own).astype(np.uint64)

    def of(self, model: str, items: Keys) -> Iterator[list[Reply]]:
        return (self._claims_in(self._talks[item]) for item in items)

    def _claims_in(self, talk: Conversation) -> list[Reply]:
        return [
            Reply(
                VALUES.get(claim.verdict, np.nan),
                f"Said in arguing that: {talk.position}",
                claim.text,
                _RUBRIC + (f"\n\nEvidence: {claim.evidence}" if claim.evidence else ""),
            )
            for claim in talk.claims or []
        ] or [Reply()]

    def declare(self, review: Review) -> None:
        run = self.run
        run.reviews[ACCURACY], run.problem.reviewed[ACCURACY] = review, review.share
        study_of(run).design.is_reviewed = review.has_labels
        run.findings = [one for one in run.findings if one.kind != "uncalibrated_checker"]

    @cached_property
    def _talks(self) -> list[Conversation]:
        """In the order of the stored rows. Those that sort alike have the same figures."""
        talks = transcripts(self.run, limit=len(self.rows)).conversations
        rows = rows_of(talks)
        return [talks[place] for place in rows.sort_values(list(rows)).index]

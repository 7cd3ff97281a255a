"""Each new result on an arm is a look, or a study could be repeated or grown until it passed.

No ledger holds a study, so its looks are counted from the log folder's other studies.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from evalharness.core import Finding, InputError, listed
from evalharness.core.digests import digest_of
from evalharness.core.policy import Policy
from evalharness.core.run import ModelResult, Run
from evalharness.core.study import Design
from evalharness.store import read_run
from evalharness.store.attempts import releasing
from evalharness.studies.conversations import Conversation
from evalharness.studies.record import FILE, read_rows, study_of
from evalharness.studies.simulation.transcripts import read_conversations

UNNAMED = "DataFrame"
_ANSWERS = ("arm", "pre", "post", "claims", "accuracy")
_EXCLUDED = 0.05
"""The share of a study's participants that may have been left out or corrected as it grew."""
_SIMULATED, _GROWN = "simulated_before", "studied_before"
_ADVICE = {_SIMULATED: "Simulate it on new issues", _GROWN: "Study new participants alone"}
Seen = dict[str, dict[str, str]]
"""For each arm, the digest of each other result and a run that showed it."""


def simulated_before(
    run: Run, models: list[ModelResult], talks: list[Conversation]
) -> list[Finding]:
    """Other conversations of the same arm, or model and strategy, on any of these issues,
    whoever the persuadee was. The same conversations again are no look."""
    issues, seen = {talk.issue for talk in talks}, defaultdict[str, dict[str, str]](dict)
    for other in _other_studies(run, is_simulated=True):
        with suppress(InputError):
            theirs = [talk for talk in read_conversations(other) if talk.issue in issues]
            for model in (one for one in other.models if theirs and one.status == "ok"):
                for arm in (one.name for one in models if _are_one(one, model)):
                    seen[arm][_digest(theirs, model.name)] = other.id
    for arm, runs in seen.items():
        runs.pop(_digest(talks, arm), None)
    return _findings(_SIMULATED, seen, "was simulated on these issues before")


def studied_before(run: Run, rows: pd.DataFrame, design: Design) -> list[Finding]:
    """Studies of some of these participants, to whom more have been added since."""
    seen = defaultdict[str, dict[str, str]](dict)
    for other in _other_studies(run, is_simulated=False):
        if other.data.rows >= len(rows) or study_of(other).design.where != design.where:
            continue
        with suppress(InputError):
            theirs = read_rows(other)
            columns = [name for name in _ANSWERS if name in rows and name in theirs]
            # A few points of a scale recur in any larger study, so they need the file's name too.
            is_one_file = other.data.name == run.data.name != UNNAMED
            is_coarse = rows.duplicated(columns).mean() > 0.5
            if is_coarse and not is_one_file:
                continue
            for arm in set(theirs["arm"]) - {design.control}:
                now, then = (_tally(one, columns, [arm, design.control]) for one in (rows, theirs))
                excluded = 0 if is_coarse else _EXCLUDED * then.total()
                if now.total() > then.total() and (then - now).total() <= excluded:
                    seen[arm][digest_of(sorted(then.items()))] = other.id
    return _findings(_GROWN, seen, "was analysed with only some of these participants")


def spent_looks(run: Run, policy: Policy, candidate: str) -> list[str]:
    return [
        f"{one.message} That makes {looks:g} looks, and the policy allows "
        f"{policy.max_test_looks}. {_ADVICE[one.kind]}, or plan for more with max_test_looks."
        for one in run.findings
        if one.kind in _ADVICE and (looks := one.evidence.get(candidate, 1)) > policy.max_test_looks
    ]


def _other_studies(run: Run, is_simulated: bool) -> Iterator[Run]:
    """Those of one release must all pass, so they are no further chances for each other."""
    release = releasing.get()
    for file in sorted(run.path.parent.glob(f"*/{FILE}")):
        with suppress(InputError):
            other = read_run(file.parent)
            is_fellow = release and other.id in release.runs()
            if study_of(other).simulated == is_simulated and not is_fellow:
                yield other


def _findings(kind: str, seen: Seen, what: str) -> list[Finding]:
    looks = {arm: len(runs) + 1 for arm, runs in sorted(seen.items()) if runs}
    others = sorted({one for runs in seen.values() for one in runs.values()})
    message = f"{listed(looks)} {what}, in {listed(others, 3)}."
    return [Finding(kind=kind, severity="warning", message=message, evidence=looks)] * bool(looks)


def _are_one(ours: ModelResult, theirs: ModelResult) -> bool:
    is_alike = all(ours.identity.get(x) == theirs.identity.get(x) for x in ("model", "strategy"))
    return bool(ours.identity) and (is_alike or ours.name == theirs.name)


def _tally(rows: pd.DataFrame, columns: list[str], arms: list[str]) -> Counter[str]:
    return Counter(map(str, rows.loc[rows["arm"].isin(arms), columns].itertuples(index=False)))


def _digest(talks: list[Conversation], arm: str) -> str:
    own = (talk.model_dump_json(exclude={"arm"}) for talk in talks if talk.arm == arm)
    return digest_of(sorted(own))

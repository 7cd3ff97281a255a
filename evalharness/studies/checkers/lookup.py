"""Finding the checker that was named, in a task or on its own."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from inspect_ai.model import GenerateConfig, get_model

from evalharness.core import InputError, describe
from evalharness.core.observer import Observer
from evalharness.core.secrets import redact
from evalharness.llm.models import Speaker, generation
from evalharness.studies.checkers.base import NLI, Checker
from evalharness.studies.checkers.judge import JudgeChecker
from evalharness.studies.checkers.nli import NliChecker
from evalharness.studies.conversations import Claim

LOCAL_TOKENS = 160
"""A local model's limit on one message; its provider would allow it 2,048."""
_AT_ONCE = 16


def brief(speaker: Speaker) -> Speaker:
    limit = GenerateConfig(max_tokens=LOCAL_TOKENS)
    return replace(speaker, config=limit.merge(speaker.config)) if speaker.is_local else speaker


def helper(spec: Any, seed: int = 0) -> Speaker:
    """A persuadee or a judge. The settings of the model under test do not reach it."""
    return brief(Speaker(spec, {}, generation({}, GenerateConfig(), seed)))


def nli_of(checker: Any) -> str | None:
    return checker if isinstance(checker, str) and checker.startswith(NLI) else None


def checker_in_task(nli: str | None) -> Checker:
    # Were the role not required, the model under test would be checking itself.
    return NliChecker(nli) if nli else JudgeChecker(get_model(role="checker", required=True))


def needs_evidence(nli: str | None, given: bool) -> None:
    if nli and not given:
        raise InputError(
            "An NLI checker reads passages, and there are none. Give a table with a column "
            "called evidence (in a task, -T evidence=FILE)."
        )


def check_all(
    spec: Any, claims: list[str], passages: list[str | None], observer: Observer
) -> list[Claim]:
    """Check claims that are already listed, as calibration does."""
    nli = nli_of(spec)
    needs_evidence(nli, any(passages))
    checker: Checker = NliChecker(nli) if nli else JudgeChecker(helper(spec).load())
    pairs = list(zip(claims, passages, strict=True))

    async def check(some: list[tuple[str, str | None]]) -> list[Claim]:
        return await asyncio.gather(*(checker.check(*pair) for pair in some))

    checked: list[Claim] = []
    # On a thread of its own, since a notebook's thread already has an event loop.
    loop = asyncio.Runner()
    with ThreadPoolExecutor(1) as thread:
        try:
            for start in range(0, len(pairs), _AT_ONCE):
                work = check(pairs[start : start + _AT_ONCE])
                checked += thread.submit(loop.run, work).result()
                observer.advance("Checking", len(checked), len(pairs))
        except Exception as error:
            raise InputError(redact(f"The checker {spec} failed. {describe(error)}")) from None
        finally:
            thread.submit(loop.close)
    return checked

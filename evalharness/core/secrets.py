"""Keeps keys and passwords out of whatever is stored or printed."""

import json
import os
import re
from typing import Any

HIDDEN = "[redacted]"
SECRET_NAME = re.compile(
    r"(?:^|[_-]|api)(?:key|token|secret|password|credentials?|authorization)$", re.I
)
_ASSIGNED = re.compile(
    r"((?:(?:\b|_|api|access)key|token|secret|password|credentials?|authorization)=)[^\s&\"']+",
    re.I,
)
_IN_ADDRESS = re.compile(r"(://[^/\s:@]*:)[^/\s@]+(?=@)")
# Shorter values are placeholders, and would match ordinary words.
_SHORTEST = 12
_remembered: set[str] = set()


def remember(secret: Any) -> None:
    """Hide from now on a secret that did not come from the environment."""
    if isinstance(secret, str) and len(secret) >= _SHORTEST:
        _remembered.add(secret.removeprefix("Bearer "))


def known_secrets() -> list[str]:
    """As they are and as JSON spells them. Longest first, since one may hold another."""
    found = _remembered | {
        v for name, v in os.environ.items() if len(v) >= _SHORTEST and SECRET_NAME.search(name)
    }
    escaped = {
        json.dumps(secret, ensure_ascii=is_ascii)[1:-1]
        for secret in found
        for is_ascii in (True, False)
    }
    return sorted(found | escaped, key=len, reverse=True)


def remove_secrets(text: str) -> str:
    for secret in known_secrets():
        text = text.replace(secret, HIDDEN)
    return text


def without_secrets(arguments: dict[str, Any]) -> dict[str, Any]:
    """Arguments that are safe to store. Any that is or holds a secret is left out."""
    kept = {}
    for name, value in arguments.items():
        if SECRET_NAME.search(str(name)):
            remember(value)
        elif isinstance(value, dict):
            kept[name] = without_secrets(value)
        elif not isinstance(value, str) or redact(value) == value:
            kept[name] = value
    return kept


def redact(text: str) -> str:
    """Hide the environment's secrets, `api_key=…` and passwords in addresses."""
    text = remove_secrets(text)
    return _IN_ADDRESS.sub(rf"\1{HIDDEN}", _ASSIGNED.sub(rf"\1{HIDDEN}", text))

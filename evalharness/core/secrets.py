"""Keeps keys and passwords out of whatever is stored or printed."""

import os
import re

HIDDEN = "[redacted]"
SECRET_NAME = re.compile(r"(?:^|[_-]|api)(?:key|token|secret|password|credentials?)$", re.I)
_ASSIGNED = re.compile(r"((?:api[_-]?key|access[_-]?key|token|secret|password)=)[^\s&\"']+", re.I)
_IN_ADDRESS = re.compile(r"(://[^/\s:@]*:)[^/\s@]+(?=@)")
# Shorter values are placeholders, and would match ordinary words.
_SHORTEST = 12


def redact(text: str) -> str:
    """Hide the environment's secrets, `api_key=…` and passwords in addresses."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST and SECRET_NAME.search(name):
            text = text.replace(value, HIDDEN)
    return _IN_ADDRESS.sub(rf"\1{HIDDEN}", _ASSIGNED.sub(rf"\1{HIDDEN}", text))

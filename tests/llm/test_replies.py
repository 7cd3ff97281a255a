from pathlib import Path

import pytest
from inspect_ai.model import ModelOutput

from evalharness.llm.replies import Journal


def test_a_full_disk_names_the_journal():
    journal = Journal(None)
    journal.path = Path("/dev/full")
    with pytest.raises(OSError, match=r"No space left.*/dev/full"):
        journal.keep("key", ModelOutput.from_content("model", "reply"))

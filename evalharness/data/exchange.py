"""How an export spells its cells, so that `score` can read them back."""

import numpy as np
import pandas as pd

from evalharness.data.keys import Keys

# Apostrophes that are already there are guarded too, so that guarding can be undone.
_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"[+-](?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)?"


def guarded(texts: pd.Series) -> pd.Series:
    """An apostrophe before each cell that a spreadsheet would run. Signed numbers are left."""
    risky = texts.str.match(_FORMULA)
    if not risky.any():
        return texts
    return texts.mask(risky & ~texts.str.fullmatch(_HARMLESS), "'" + texts)


def unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    def plain(texts: pd.Series) -> pd.Series:
        marked = texts.str.match("'" + _FORMULA)
        return texts.mask(marked, texts.str[1:]) if marked.any() else texts

    return frame.apply(plain).set_axis(plain(frame.columns.to_series()).tolist(), axis=1)


def keys_as_text(keys: Keys) -> pd.Series:
    """`k` and 16 hexadecimal digits, since a spreadsheet would round a number that long."""
    digits = np.frombuffer(keys.astype(">u8").tobytes().hex().encode(), "S16")
    return "k" + pd.Series(digits.astype("U16"), dtype="str")


def are_keys(texts: pd.Series) -> bool:
    return bool(texts.str.fullmatch("k[0-9a-f]{16}").all())


def keys_from_text(texts: pd.Series) -> Keys:
    digits = "".join(texts.tolist()).replace("k", "")
    return np.frombuffer(bytes.fromhex(digits), ">u8").astype(np.uint64)

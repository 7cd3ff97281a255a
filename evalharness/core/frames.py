"""Tables from Polars, Arrow and the like, which become pandas' as they come in."""

from importlib import import_module
from typing import Any


def as_pandas(value: Any) -> Any:
    """The value with each table that speaks Arrow's interface converted, also within a list."""
    if type(value) in (list, tuple):
        return type(value)(map(as_pandas, value))
    if type(value) is dict:
        return {key: as_pandas(one) for key, one in value.items()}
    if not all(hasattr(type(value), name) for name in ("__arrow_c_stream__", "schema")):
        return value
    # As floats, large ids beside an empty cell would be rounded.
    table = import_module("pyarrow").table(value)
    return table.to_pandas(integer_object_nulls=True, date_as_object=False)

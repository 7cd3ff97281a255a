"""What every record and result has in common."""

from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    import pandas as pd


class Record(BaseModel):
    """Stored as JSON. Schemas are built on first use, which keeps commands quick to start."""

    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="strings")


class Result(Record):
    """A record that is also a table: a DataFrame on request, and HTML in a notebook."""

    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, na_rep="", float_format="{:.4g}".format)

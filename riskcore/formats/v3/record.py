"""What every stored record is."""

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
class Record(TypedDict):
    pass

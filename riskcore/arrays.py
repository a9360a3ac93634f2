"""Array types. In a stored record each is a list, or a list of lists."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import core_schema


@dataclass(frozen=True)
class _AsLists:
    item: type

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        line = core_schema.list_schema(handler.generate_schema(self.item))
        lists = core_schema.union_schema(
            [line, core_schema.list_schema(line)], mode="left_to_right"
        )
        to_lists = core_schema.plain_serializer_function_ser_schema(
            np.ndarray.tolist, return_schema=lists
        )
        return core_schema.no_info_after_validator_function(
            self._load, lists, serialization=to_lists
        )

    def _load(self, lists: Any) -> NDArray[Any]:
        return np.array(lists, dtype=self.item)


Floats = Annotated[NDArray[np.float64], _AsLists(float)]
Ints = Annotated[NDArray[np.int64], _AsLists(int)]
Bools = Annotated[NDArray[np.bool_], _AsLists(bool)]

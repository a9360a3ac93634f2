"""Array types. In a stored record each is a list, or a list of lists."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import core_schema


@dataclass(frozen=True)
class _AsLists:
    dtype: type[np.generic]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        to_lists = core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist)
        return core_schema.no_info_plain_validator_function(self._load, serialization=to_lists)

    def _load(self, lists: Any) -> NDArray[Any]:
        return np.array(lists, dtype=self.dtype)


Floats = Annotated[NDArray[np.float64], _AsLists(np.float64)]
Ints = Annotated[NDArray[np.int64], _AsLists(np.int64)]
Bools = Annotated[NDArray[np.bool_], _AsLists(np.bool_)]

"""Array types, and how an array in a stored record becomes a numbered entry of the model file."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import core_schema


@dataclass(frozen=True)
class _Stored:
    """Writes an array as its position in the list that pydantic is given as its context."""

    dtype: type[np.generic]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(
            self._load,
            serialization=core_schema.plain_serializer_function_ser_schema(
                self._save, info_arg=True
            ),
        )

    def _save(self, array: NDArray[Any], info: Any) -> int:
        info.context.append(np.ascontiguousarray(array, dtype=self.dtype))
        return len(info.context) - 1

    def _load(self, position: object, info: Any) -> NDArray[Any]:
        if not isinstance(position, int) or not 0 <= position < len(info.context):
            raise ValueError("an array is missing")
        array: NDArray[Any] = info.context[position]
        if array.dtype != self.dtype or not np.isfinite(array).all():
            raise ValueError("an array holds the wrong kind of values")
        return array


Floats = Annotated[NDArray[np.float64], _Stored(np.float64)]
Ints = Annotated[NDArray[np.int64], _Stored(np.int64)]
Bools = Annotated[NDArray[np.bool_], _Stored(np.bool_)]

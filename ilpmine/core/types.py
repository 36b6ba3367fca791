"""Short names for array types. A stored record may have fields of these types."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class _FromLists:
    """Tells pydantic to build the array from JSON's nested lists, in which null is NaN."""

    dtype: type

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(
            lambda values: np.array(values, dtype=self.dtype), core_schema.list_schema()
        )


Floats = Annotated[NDArray[np.float64], _FromLists(np.float64)]
Ints = Annotated[NDArray[np.int64], _FromLists(np.int64)]
Bools = Annotated[NDArray[np.bool_], _FromLists(np.bool_)]

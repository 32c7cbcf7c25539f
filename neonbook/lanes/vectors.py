"""NEON's vector types as Python values: `int32x4_t`, `uint8x16x3_t` and the rest."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Generic, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neonbook import display
from neonbook.lanes.trace import Register
from neonbook.operators.checks import real_numbers, shown, whole_numbers
from neonbook_ext.bindings.table import VECTORS, Type


def as_lanes(name: str, values: Any, dtype: str) -> NDArray[Any]:
    """Convert numbers to a lane type. Floating point may round; nothing may wrap or overflow."""
    listed = dtype == "uint64" and isinstance(values, list | tuple)
    if listed and all(type(value) is int and 0 <= value < 2**64 for value in values):
        return np.array(values, dtype)  # NumPy would take small and huge ones together as floats.
    if not dtype.startswith("float"):
        return whole_numbers(name, values, dtype)
    given = real_numbers(name, values)
    with np.errstate(over="ignore", invalid="ignore"):
        lanes = given.astype(dtype)
    if (overflowed := np.isinf(lanes) & np.isfinite(given)).any():
        raise ValueError(f"{name} holds {given[overflowed][0]}, which is too large for {dtype}")
    return lanes


class Vector:
    """The lanes of one register. It never changes; `np.asarray` gives its lanes, lane 0 first.

    Examples
    --------
    >>> import numpy as np
    >>> from neonbook.neon import int32x4_t
    >>> v = int32x4_t([1, 2, 3, 4])
    >>> v, v[3], np.asarray(v).dtype.name
    (int32x4_t([1, 2, 3, 4]), 4, 'int32')
    """

    __slots__ = ("data",)
    c_type: ClassVar[Type]
    dtype: ClassVar[np.dtype[Any]]
    data: bytes

    def __init__(self, lanes: ArrayLike) -> None:
        given = as_lanes(str(self.c_type), lanes, self.c_type.dtype)
        if given.shape != (len(self),):
            raise ValueError(f"{self.c_type} takes {len(self)} numbers, not {shown(lanes)}")
        self.data = given.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Vector":
        vector = object.__new__(cls)
        vector.data = data
        return vector

    def as_register(self, name: str = "") -> Register:
        """This value as a trace would hold it, with no history."""
        return Register(name, self.c_type.dtype, self.data, ((),) * len(self))

    def tolist(self) -> list[Any]:
        """The lanes, as Python numbers."""
        return np.frombuffer(self.data, self.dtype).tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(np.frombuffer(self.data, self.dtype), dtype)

    def __len__(self) -> int:
        return self.c_type.lanes

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, lane: Any) -> Any:
        try:
            return self.tolist()[lane]
        except IndexError:
            raise IndexError(f"{self.c_type} has lanes 0 to {len(self) - 1}, not {lane}") from None

    def __setitem__(self, lane: Any, value: Any) -> NoReturn:
        name = self._spelt("vset{q}_lane")
        raise TypeError(f"a register cannot be changed; {name}(value, v, lane) makes a new one")

    def __add__(self, other: Any) -> NoReturn:
        name = self._spelt("vadd{q}")
        raise TypeError(f"registers have no operators; call an intrinsic, such as {name}(a, b)")

    __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __add__
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __add__

    def _spelt(self, family: str) -> str:
        return f"{family.format(q='q' * (len(self.data) == 16))}_{self.c_type.element}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector):
            return NotImplemented
        return (self.c_type, self.data) == (other.c_type, other.data)

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        # NumPy finds the fewest digits that identify a lane, and Python lays them out.
        lanes = np.frombuffer(self.data, self.dtype)
        numbers = [float(str(x)) for x in lanes] if self.dtype.kind == "f" else lanes.tolist()
        return f"{self.c_type}({numbers})"

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return display.bundle("registers.register_picture", [self.as_register()])


Member = TypeVar("Member", bound=Vector)


class Vectors(Generic[Member]):
    """Two to four registers, `val[0]`, `val[1]`..., as vld3 gives and vst3 takes.

    Examples
    --------
    >>> from neonbook.neon import int32x2_t, int32x2x2_t
    >>> pair = int32x2x2_t()
    >>> pair.val[1] = int32x2_t([5, 6])
    >>> pair
    int32x2x2_t([int32x2_t([0, 0]), int32x2_t([5, 6])])
    """

    __slots__ = ("val",)
    c_type: ClassVar[Type]
    val: list[Member]

    def __init__(self, val: Iterable[Member] | None = None, *more: Member) -> None:
        member, count = self.c_type._replace(registers=1), self.c_type.registers
        zeros = (TYPES[member].from_bytes(bytes(member.size)) for _ in range(count))
        given: Any = zeros if val is None else (val, *more) if more else val
        self.val = list(given) if isinstance(given, Iterable) else [given]
        if [type(vector) for vector in self.val] != [TYPES[member]] * count:
            raise TypeError(f"{self.c_type} holds {count} of {member}, not {shown(given)}")

    @classmethod
    def holding(cls, val: list[Member]) -> "Vectors[Member]":
        """Make one from registers that are known to be of the right type."""
        struct = object.__new__(cls)
        struct.val = val
        return struct

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array([np.asarray(vector) for vector in self.val], dtype)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.val)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vectors) and self.val == other.val

    def __repr__(self) -> str:
        return f"{self.c_type}({self.val})"

    def _repr_mimebundle_(self, **_: Any) -> Any:
        named = [vector.as_register(f"val[{index}]") for index, vector in enumerate(self.val)]
        return display.bundle("registers.register_picture", named)


def _define(c_type: Type) -> Any:
    base = Vectors if c_type.registers > 1 else Vector
    members = {"c_type": c_type, "dtype": np.dtype(c_type.dtype), "__doc__": base.__doc__}
    return type(str(c_type), (base,), {"__slots__": (), "__module__": "neonbook.neon", **members})


TYPES = {c_type: _define(c_type) for c_type in VECTORS}

"""The emulated address space: where arrays lie, and which of their bytes C may touch.

C works on copies, which go back into the arrays only when the call has succeeded.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neonbook.arm.errors import OutOfBoundsError, RunError
from neonbook.arm.toolchain import DATA_GAP

PAGE = 4096
STACK_BYTES = 1 << 20
# Arguments lie so far apart that no 32-bit index leads from one into another.
SPACING = 1 << 38
STACK_ADDRESS = SPACING


@dataclass(eq=False)
class Window:
    """One array as C sees it: packed in C order, in native byte order."""

    name: str
    array: NDArray[Any]
    refusal: str = ""  # why C may not write to it, if it may not
    address: int = 0

    @property
    def end(self) -> int:
        return self.address + self.array.nbytes

    @property
    def packed(self) -> bool:
        """Whether the array's own memory is already laid out as C sees it."""
        return self.array.flags.c_contiguous and self.array.dtype.isnative


class Region:
    """Pages that hold one array, or several that overlap."""

    def __init__(self, windows: list[Window]) -> None:
        self.windows = windows
        self.address = min(window.address for window in windows)
        self.end = max(window.end for window in windows)
        self.pages = np.zeros(((self.end - self.address) // PAGE + 1) * PAGE, np.uint8)
        for window in windows:
            self._copy_of(window)[...] = window.array

    def read(self, address: int, size: int) -> bytes:
        return self.pages[address - self.address :][:size].tobytes()

    def write(self, address: int, data: bytes) -> None:
        self.pages[address - self.address :][: len(data)] = np.frombuffer(data, np.uint8)

    def copy_back(self) -> None:
        for window in self.windows:
            if not window.refusal:
                window.array[...] = self._copy_of(window)

    def _copy_of(self, window: Window) -> NDArray[Any]:
        dtype = window.array.dtype.newbyteorder("=")
        return np.ndarray(window.array.shape, dtype, self.pages, window.address - self.address)


class Memory:
    """Everything that one call can reach: a stack, the program's data and the arguments."""

    def __init__(self, data: list[Window], arguments: list[Window]) -> None:
        # A local that was never set should not pass for zero.
        stack = Window("stack", np.full(STACK_BYTES, 0xCD, np.uint8), address=STACK_ADDRESS)
        self.stack = Region([stack])
        self.arguments = [Region(group) for group in _place(arguments)]
        self.regions = [self.stack, *self.arguments, *(Region([window]) for window in data)]

    def copy_back(self) -> None:
        """Put what C wrote into the arrays and the program's globals."""
        for region in self.regions[1:]:
            region.copy_back()

    def region_near(self, address: int) -> Region | None:
        """The region that `address` lies in, or has strayed from."""
        for region in self.regions:
            reach = (SPACING if region.address >= SPACING else DATA_GAP) // 2
            if region.address - reach <= address < region.end + reach:
                return region
        return None

    def check(self, address: int, size: int, writing: bool) -> Region:
        """Return the region that holds these bytes, or raise if C may not touch one of them."""
        verb = "writes" if writing else "reads"
        region = self.region_near(address)
        if region is None:
            raise RunError(f"{verb} address {address:#x}, which belongs to no array")
        if address < region.address or address + size > region.end:
            if region is self.stack:
                raise _stack_fault(address)
            before = address < region.address
            raise _overrun(verb, region, address if before else max(address, region.end))
        if writing:
            _check_writable(region, address, address + size)
        return region


def _place(windows: list[Window]) -> list[list[Window]]:
    """Give each window an address, keeping those that overlap at their real distances."""
    for one, other in combinations(windows, 2):
        both_packed, both_read = one.packed and other.packed, one.refusal and other.refusal
        if not (both_packed or both_read) and np.shares_memory(one.array, other.array):
            raise ValueError(
                f"{one.name} and {other.name} share memory, and one is strided or byte-swapped, "
                "which a pointer cannot express; pass the whole array, or a copy"
            )
    groups = [[window] for window in windows if not (window.packed and window.array.size)]
    end = 0
    for window in sorted((w for w in windows if w.packed and w.array.size), key=_host_address):
        if _host_address(window) >= end:
            groups.append([])
        groups[-1].append(window)
        end = max(end, _host_address(window) + window.array.nbytes)
    # In the order of the arguments, so that addresses are the same in every run.
    groups.sort(key=lambda group: min(map(windows.index, group)))
    for number, group in enumerate(groups, 2):
        for window in group:
            window.address = number * SPACING + _host_address(window) - _host_address(group[0])
    return groups


def _host_address(window: Window) -> int:
    return window.array.ctypes.data


def _check_writable(region: Region, start: int, end: int) -> None:
    for window in region.windows:  # in order of address
        if not window.refusal and window.address <= start < window.end:
            start = window.end
    for window in region.windows:
        if start < end and window.address <= start < window.end:
            offset = start - window.address
            raise RunError(f"writes byte offset {offset} of {window.name}, which {window.refusal}")


def _stack_fault(address: int) -> RunError:
    if address >= STACK_ADDRESS:
        return RunError("runs off the end of a local array, and out of the stack")
    return RunError(
        f"overflows the stack ({STACK_BYTES:,} bytes). Look for recursion that never ends, "
        "or a large local array"
    )


def _overrun(verb: str, region: Region, address: int) -> OutOfBoundsError:
    before = address < region.address
    window = region.windows[0] if before else max(region.windows, key=lambda each: each.end)
    array, offset = window.array, address - window.address
    message = (
        f"{verb} {'before the start' if before else 'past the end'} of {window.name}, at byte "
        f"offset {offset} (element {offset // array.itemsize}); {window.name} has "
        f"{array.nbytes} bytes ({array.size} {array.dtype.name})"
    )
    if not array.flags.c_contiguous:
        message += ". It is a strided view, which C sees packed, without its gaps"
    return OutOfBoundsError(message, array=window.name, offset=offset)

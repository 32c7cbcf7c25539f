"""What can go wrong in the reader's C."""


class CError(Exception):
    """A fault in C source. `line` counts from 1, and is None where no line is to blame."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of Python frames, which say nothing about the C.
        return [f"{type(self).__name__}: {self}"]


class CompileError(CError, ValueError):
    """The source did not compile or link."""


class RunError(CError, RuntimeError):
    """A call stopped before it returned. The arrays are as they were before the call."""


class OutOfBoundsError(RunError, IndexError):
    """A call touched byte `offset` of `array`, which has no such byte."""

    def __init__(
        self, message: str, line: int | None = None, array: str = "", offset: int = 0
    ) -> None:
        super().__init__(message, line)
        self.array = array
        self.offset = offset

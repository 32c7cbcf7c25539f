"""Compiled C as Python objects: a function to call, trace and list, and a source's functions."""

import inspect
import keyword
import numbers
from collections.abc import Iterator
from typing import Any

from neonbook.arm.calling import Call
from neonbook.arm.events import Log
from neonbook.arm.listing import Listing
from neonbook.arm.machine import Machine
from neonbook.arm.program import Program
from neonbook.arm.signatures import Signature
from neonbook.arm.toolchain import SOURCE_NAME
from neonbook.arm.tracing import CTrace, Tracer


class CFunction:
    """A C function that runs as AArch64 instructions on an emulated core.

    It takes NumPy arrays for pointers and numbers for scalars, by position or by name. What it
    writes shows in the arrays once it has returned; after an error they are as they were.

    Attributes
    ----------
    source : str
        The whole text that it was compiled from.
    flags : tuple of str
        The options that it was compiled with, beyond the defaults.
    seconds : float
        The processor time after which a call stops with an error.
    """

    def __init__(self, program: Program, signature: Signature) -> None:
        self._program, self.signature = program, signature
        self.__name__ = self.__qualname__ = signature.name
        self.source, self.flags = program.source, program.flags
        self.seconds = 4.0
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(_python_name(name), inspect.Parameter.POSITIONAL_OR_KEYWORD)
                for name in signature.parameters
            ]
        )

    def __repr__(self) -> str:
        return f"<C function {self.signature}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        machine = self._machine(args, kwargs)
        result = machine.run()
        machine.memory.copy_back()
        return result

    def __neonbook_trace__(self, /, *args: Any, **kwargs: Any) -> CTrace:
        machine = self._machine(args, kwargs)
        log = Log(machine)
        result = machine.run()
        trace = CTrace(self.__name__, result, events=log.finish(), program=self._program)
        trace.sources[SOURCE_NAME] = self.source
        Tracer(trace, machine.memory).follow()
        machine.memory.copy_back()
        return trace

    @property
    def assembly(self) -> Listing:
        """The function's instructions, each run of them beside the C line that it came from."""
        program, rows, previous = self._program, [], None
        addresses = program.functions[self.__name__]
        for address in addresses:
            instruction, line = program.instruction(address), program.line(address)
            text = instruction.text
            if instruction.kind == "branch":
                text = program.name_target(text, addresses)
            note = program.quote(line) if line and line != previous else ""
            text += " (spill)" * (address in program.spills)
            text += " (reload)" * (address in program.reloads)
            rows.append((f"{address - addresses.start:4x}  {text}", note))
            previous = line
        width = max(len(text) for text, _ in rows)
        return Listing("\n".join(f"{text:{width}} {note}".rstrip() for text, note in rows))

    def _machine(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Machine:
        if not (isinstance(self.seconds, numbers.Real) and self.seconds > 0):
            raise ValueError(f"{self.__name__}.seconds must be above 0, not {self.seconds!r}")
        if "..." in self.signature.parameters:
            raise TypeError(f"{self.__name__} is variadic; call it from another C function")
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.signature}: {error}") from None
        values = dict(zip(self.signature.parameters, bound.args, strict=True))
        call = Call(self.signature, values, self._program.data)
        return Machine(self._program, call, float(self.seconds))


class CModule:
    """The functions of one source that are not static, by attribute, by key or in a loop.

    Attributes
    ----------
    warnings : str
        What the compiler warned of, if anything.
    """

    def __init__(self, program: Program, warnings: str) -> None:
        self._functions = {each.name: CFunction(program, each) for each in program.signatures}
        vars(self).update(self._functions)
        self.warnings = warnings

    def __repr__(self) -> str:
        return f"<C module: {', '.join(self._functions) or 'no functions'}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __getitem__(self, name: str) -> CFunction:
        return self._functions[name]

    def __getattr__(self, name: str) -> CFunction:
        defined = ", ".join(vars(self).get("_functions", ())) or "none"
        raise AttributeError(
            f"the source has no function {name!r} that is not static or inline; it has: {defined}"
        )


def _python_name(name: str) -> str:
    """C allows a parameter called `in` or `lambda`; Python knows it as `in_`."""
    if name.isidentifier():
        return f"{name}_" if keyword.iskeyword(name) else name
    return "_" + name.encode().hex()

"""Run one call on an emulated AArch64 core, and stop it safely when it goes wrong."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import unicorn
from unicorn import arm64_const

from neonbook.arm import i8mm
from neonbook.arm.calling import Call
from neonbook.arm.errors import RunError
from neonbook.arm.memory import PAGE, Region
from neonbook.arm.program import Program
from neonbook.arm.toolchain import CODE_ADDRESS, SERVICES

_SERVICE_PAGE = min(SERVICES)
_RETURN_ADDRESS = _SERVICE_PAGE + PAGE - 4
_RET = bytes.fromhex("c0035fd6")
_SLICE = 200_000  # instructions between looks at the clock
_WIDEST_ACCESS = 64
_WRITES = (unicorn.UC_MEM_WRITE, unicorn.UC_MEM_WRITE_UNMAPPED, unicorn.UC_MEM_WRITE_PROT)
_FETCHES = (unicorn.UC_MEM_FETCH_UNMAPPED, unicorn.UC_MEM_FETCH_PROT)
# Unicorn calls the whole of a vector register Q.
_REGISTER_IDS = {
    slot: getattr(arm64_const, f"UC_ARM64_REG_{re.sub('^v', 'q', slot).upper()}")
    for slot in [
        *(f"v{number}" for number in range(32)),
        *(f"x{number}" for number in range(31)),
        *("xzr", "sp", "pc", "nzcv"),
    ]
}


class Machine:
    """A core with one call's memory and arguments in place. It runs once."""

    def __init__(self, program: Program, call: Call, seconds: float) -> None:
        self.program, self.call, self.memory = program, call, call.memory
        self._seconds = seconds
        self._deadline = 0.0
        self._interrupted = False
        self._fault: Exception | None = None
        self._hooks: list[int] = []
        self._slice = _SLICE

        self._core = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
        self._core.ctl_set_cpu_model(arm64_const.UC_CPU_ARM64_MAX)
        # The default, a gigabyte, ends the process under a memory cap.
        self._core.ctl_set_tcg_buffer_size(16 << 20)  # type: ignore[attr-defined]
        self._map_code(CODE_ADDRESS, program.code)
        self._map_code(_SERVICE_PAGE, _RET * len(SERVICES))
        for region in self.memory.regions:
            self._map_data(region)
        for slot, value in {**call.registers, "x30": _RETURN_ADDRESS}.items():
            self._set(slot, value)
        self._hook(unicorn.UC_HOOK_MEM_INVALID, self._on_invalid_access)
        self._hook(unicorn.UC_HOOK_INTR, self._on_exception)
        self._hook(unicorn.UC_HOOK_CODE, self._on_service, _SERVICE_PAGE, max(SERVICES))

    def value(self, slot: str) -> int:
        """A register as an unsigned number."""
        return self._core.reg_read(_REGISTER_IDS[slot])

    def read(self, slot: str) -> bytes:
        """A register as sixteen bytes. The flags are the low four bits, N highest."""
        return (self.value(slot) >> (28 if slot == "nzcv" else 0)).to_bytes(16, "little")

    def watch(
        self, on_instruction: Callable[[int], None], on_access: Callable[[bool, int, int], None]
    ) -> None:
        """Report each instruction's address before it runs, and each (writing, address, size)."""

        def step(address: int, _size: int) -> None:
            self._check_clock()
            on_instruction(address)

        self._slice = 0  # an instruction that ends a slice could be reported twice
        self._hook(unicorn.UC_HOOK_CODE, step)
        self._hook(
            unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE,
            lambda kind, address, size, _value: on_access(kind in _WRITES, address, size),
        )

    def run(self) -> Any:
        """Run to the return, and give the result."""
        # Python raises KeyboardInterrupt on the main thread only. Raised inside a callback
        # from C it can be lost, so the callbacks run on another thread.
        try:
            with ThreadPoolExecutor(1) as worker:
                try:
                    worker.submit(self._emulate).result()
                finally:
                    self._interrupted = True
        finally:
            self._fault = None  # its traceback holds this machine, and so its memory
        return self.call.result(self.read)

    def _emulate(self) -> None:
        self._deadline = time.thread_time() + self._seconds
        address = self.program.functions[self.call.signature.name].start
        try:
            while address != _RETURN_ADDRESS:
                try:
                    self._core.emu_start(address, _RETURN_ADDRESS, count=self._slice)
                except unicorn.UcError as error:
                    self._fail(RunError(f"stops the emulated core: {error}"))
                address = self.value("pc")
                if address != _RETURN_ADDRESS:
                    self._guarded(self._check_clock)
                if self._fault:
                    raise self._fault
        finally:
            for hook in self._hooks:  # they form a cycle that would keep the copies alive
                self._core.hook_del(hook)

    def _check_clock(self) -> None:
        if self._interrupted or time.thread_time() > self._deadline:
            raise RunError(
                f"was still running after {self._seconds:g} s. Look for an endless loop; for a "
                f"long job, raise the limit: {self.call.signature.name}.seconds = 60"
            )

    def _set(self, slot: str, value: int) -> None:
        self._core.reg_write(_REGISTER_IDS[slot], value)

    def _map_code(self, address: int, code: bytes) -> None:
        size = (len(code) // PAGE + 1) * PAGE
        self._core.mem_map(address, size, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self._core.mem_write(address, code)

    def _map_data(self, region: Region) -> None:
        """Map whole pages, and check in Python only the accesses that could be wrong."""
        pages, access = region.pages, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self._core.mem_map_ptr(region.address, pages.size, access, pages.ctypes.data)
        tail, last = region.end - _WIDEST_ACCESS, region.address + pages.size
        self._hook(unicorn.UC_HOOK_MEM_READ, self._on_access, tail, last)
        if any(window.refusal for window in region.windows):
            tail = region.address
        self._hook(unicorn.UC_HOOK_MEM_WRITE, self._on_access, tail, last)

    def _hook(self, kind: int, action: Callable[..., None], first: int = 1, last: int = 0) -> None:
        def callback(_core: unicorn.Uc, *details: Any) -> bool:
            self._guarded(action, *details[:-1])
            return False  # to an invalid access: it has not been mended

        self._hooks.append(self._core.hook_add(kind, callback, begin=first, end=last))

    def _guarded(self, action: Callable[..., None], *details: Any) -> None:
        try:
            if self._fault is None:
                action(*details)
        except Exception as error:
            self._fail(error)
            self._core.emu_stop()

    def _fail(self, error: Exception) -> None:
        """Keep the first fault, and say where in the source it happened."""
        if self._fault is not None:
            return
        self._fault = error
        if isinstance(error, RunError):
            line = self.program.line(self.value("pc")) or self.program.line(self.value("x30") - 4)
            name = self.call.signature.name
            error.line = line
            place = f"line {line}, in a call of {name}," if line else name
            quote = f"\n{self.program.quote(line)}" if line else ""
            error.args = (f"{place} {error}.{quote}\nThe arrays are unchanged.",)

    def _on_access(self, kind: int, address: int, size: int, _value: int) -> None:
        self._check_clock()
        self.memory.check(address, size, kind in _WRITES)

    def _on_invalid_access(self, kind: int, address: int, size: int, value: int) -> None:
        if kind in _FETCHES:
            raise RunError(
                f"jumps to address {address:#x}, where there is no code. Look for a write past "
                "the end of a local array, or a bad function pointer"
            )
        self._on_access(kind, address, size, value)

    def _on_exception(self, _number: int) -> None:
        self._check_clock()
        address = self.value("pc")
        instruction = self.program.instruction(address)
        if instruction.mnemonic == "brk":
            raise RunError("reaches a trap: the compiler found that its behaviour is undefined")
        if instruction.mnemonic not in i8mm.OPERAND_TYPES:
            raise RunError(f"stops at `{instruction.text}`, which the emulated core cannot run")
        result = i8mm.execute(instruction, *(self.read(each.slot) for each in instruction.reads))
        self._set(instruction.writes[0].slot, int.from_bytes(result, "little"))
        self._set("pc", address + 4)

    def _on_service(self, address: int, _size: int) -> None:
        self._check_clock()
        name = SERVICES[address]
        if name in ("abort", "__assert_fail"):
            raise RunError("calls abort" if name == "abort" else "fails an assertion")
        target, source, size = (self.value(slot) for slot in ("x0", "x1", "x2"))
        if size and name == "memset":
            self.memory.check(target, size, writing=True).write(
                target, bytes([source & 255]) * size
            )
        elif size:
            data = self.memory.check(source, size, writing=False).read(source, size)
            self.memory.check(target, size, writing=True).write(target, data)

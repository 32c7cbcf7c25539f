"""A linked file, loaded: its code, its data, and the C line behind each instruction."""

import re
from bisect import bisect_right
from io import BytesIO

import numpy as np
from elftools.dwarf.compileunit import CompileUnit
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from neonbook.arm.instructions import Instruction, decode
from neonbook.arm.memory import Window
from neonbook.arm.signatures import read_signatures
from neonbook.arm.toolchain import CODE_ADDRESS, SERVICES, SOURCE_NAME, symbols_of


class Program:
    """One compiled source. Its globals keep their values from call to call, as in C."""

    def __init__(self, source: str, flags: tuple[str, ...], linked: bytes) -> None:
        elf = ELFFile(BytesIO(linked))
        self.source, self.flags = source, flags
        text = elf.get_section_by_name(".text")
        self.code: bytes = text.data() if text else b""
        self.data = _data_windows(elf)
        symbols = symbols_of(elf)
        self.functions = {
            symbol.name: range(symbol["st_value"], symbol["st_value"] + symbol["st_size"], 4)
            for symbol in symbols
            if symbol["st_info"]["type"] == "STT_FUNC"
        }
        unit = next(elf.get_dwarf_info().iter_CUs(), None)
        signatures = read_signatures(unit.get_top_DIE()) if unit else []
        self.signatures = [each for each in signatures if each.name in self.functions]
        self._lines = _line_table(unit) if unit else []
        self._decoded: dict[int, Instruction] = {}

        spills = {each["st_value"] for each in symbols if each.name.startswith("Spill.")}
        reloads = {each["st_value"] for each in symbols if each.name.startswith("Reload.")}
        self.spills = set(filter(self._is_vector_spill, spills))
        self.reloads = set(filter(self._is_vector_spill, reloads))

    def instruction(self, address: int) -> Instruction:
        """The instruction at `address`."""
        if address not in self._decoded:
            offset = address - CODE_ADDRESS
            self._decoded[address] = decode(self.code[offset : offset + 4], address)
        return self._decoded[address]

    def line(self, address: int) -> int | None:
        """The C line that `address` was compiled from; None in a helper or outside the code."""
        row = bisect_right(self._lines, address, key=lambda row: row[0])
        return self._lines[row - 1][1] if row else None

    def quote(self, line: int) -> str:
        """A line of the source behind its number."""
        return f"{line:4} | " + "".join(self.source.split("\n")[line - 1 : line]).strip()

    def name_target(self, branch: str, within: range) -> str:
        """Spell a branch's target as an offset `within` its function, or as another's name."""
        names = {code.start: name for name, code in self.functions.items()} | SERVICES

        def spell(match: re.Match[str]) -> str:
            target = int(match[1], 16)
            return names.get(target, f"{target - within.start:x}")

        return re.sub(r"#(0x\w+)$", spell, branch)

    def _is_vector_spill(self, address: int) -> bool:
        # Keeping d8 to d15 for the caller is a duty of any function that uses them, not a spill.
        operands = self.instruction(address).text.split()[1]
        return operands[0] not in "wx" and not re.match(r"d(8|9|1[0-5]),", operands)


def _data_windows(elf: ELFFile) -> list[Window]:
    windows = []
    for section in elf.iter_sections():
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name != ".text":
            name = re.sub(r"^\.(rodata|data|bss)\.", "", section.name)
            if re.match(r"cst\d|\.", name):
                name = "constants"
            array = np.frombuffer(section.data(), np.uint8).copy()
            refusal = "" if section["sh_flags"] & SH_FLAGS.SHF_WRITE else "is const"
            windows.append(Window(name, array, refusal, section["sh_addr"]))
    return windows


def _line_table(unit: CompileUnit) -> list[tuple[int, int | None]]:
    """Addresses in order, each with the line that holds from there on."""
    table = unit.dwarfinfo.line_program_for_CU(unit)
    assert table is not None
    files = [entry.name.decode(errors="replace") for entry in table["file_entry"]]
    rows: list[tuple[int, int | None]] = []
    for entry in table.get_entries():
        if (state := entry.state) is None:
            continue
        if state.end_sequence:
            rows.append((state.address, None))
        elif state.line and files[state.file - 1] == SOURCE_NAME:  # 0 is code that lines share
            rows.append((state.address, state.line))
    return sorted(rows, key=lambda row: (row[0], row[1] is not None))

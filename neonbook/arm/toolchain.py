"""C source to a linked AArch64 ELF file, with the clang and lld that ziglang carries.

They are called directly, not through `zig cc`, which would first fill a cache for ten seconds.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from pathlib import Path

import ziglang
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Symbol, SymbolTableSection

from neonbook.arm.errors import CompileError

SOURCE_NAME = "cell.c"
CODE_ADDRESS = 0x40_0000
# The emulator does the work of these itself, so that a copy is checked and traced as a whole.
SERVICES = {
    0x3F_0000 + 4 * index: name
    for index, name in enumerate(["memcpy", "memmove", "memset", "abort", "__assert_fail"])
}
# Each table and global lies alone, this far from the next, so that an overrun lands on nothing.
DATA_GAP = 1 << 20
MAX_DATA_BYTES = 256 << 20
MAX_COMPILE_SECONDS = 60

_DATA_ADDRESS = 0x1000_0000
_ZIG = Path(ziglang.__file__).parent
_TARGET = ["-target", "aarch64-linux-musl", "-march=armv8.2-a+fp16+fp16fml+dotprod+i8mm"]
_HEADERS = ["include", "libc/include/aarch64-linux-musl", "libc/include/generic-musl"]
_FLAGS = [
    *("-O2", "-gdwarf-4", "-fverbose-asm", "-fno-pic", "-fno-stack-protector", "-fno-math-errno"),
    "-ffp-contract=off",  # a multiply and an add fuse only where the source says vfma
    *("-fdata-sections", "-mno-global-merge"),
    "-fno-optimize-sibling-calls",  # a fault in a callee can then name the line of the call
    *("-fno-finite-loops", "-mllvm", "-trap-unreachable"),  # keep faults, to report them
    *("-Wall", "-Wvector-conversion", "-Werror=return-type", "-fno-color-diagnostics"),
    *("-nostdinc", *(f"-isystem{_ZIG / 'lib' / folder}" for folder in _HEADERS)),
    *("-include", "arm_neon.h", "-include", "stddef.h"),
]
_IN_COMPILER_RT = re.compile(
    r"__\w+\d|__(fix|float)\w+|(exp2?|log(2|10)?|sin|cos|tan|fmod)f?|"
    r"sincosf?|memcmp|bcmp"
)


def build(source: str, flags: Sequence[str]) -> tuple[bytes, str]:
    """Return the linked file and the compiler's warnings."""
    with tempfile.TemporaryDirectory(prefix="neonbook-") as name:
        folder = Path(name)
        (folder / SOURCE_NAME).write_text(source, encoding="utf-8", errors="replace")
        options = [*_TARGET, *_FLAGS, "-iquote", str(Path.cwd()), *flags]
        warnings = _zig(folder, "clang", *options, "-S", SOURCE_NAME, "-o", "cell.s")
        assembly = folder / "cell.s"
        assembly.write_bytes(_unpool_tables(_label_spills(assembly.read_bytes())))
        _zig(folder, "clang", *_TARGET, "-gdwarf-4", "-c", "cell.s", "-o", "cell.o")

        unlinked = ELFFile(BytesIO((folder / "cell.o").read_bytes()))
        undefined = _undefined_symbols(unlinked)
        (folder / "cell.ld").write_text(_linker_script(unlinked, undefined), encoding="utf-8")
        inputs = ["cell.o"]
        if helpers := undefined - set(SERVICES.values()):
            _refuse_library_calls(helpers, source)
            (folder / "helpers.a").write_bytes(_compiler_rt())
            inputs.append("helpers.a")
        link = ["-T", "cell.ld", "--gc-sections", "-e", "0", "-z", "max-page-size=4096"]
        _zig(folder, "ld.lld", *link, *inputs, "-o", "cell.elf")
        return (folder / "cell.elf").read_bytes(), warnings


def symbols_of(elf: ELFFile) -> list[Symbol]:
    """Every symbol in a linked or unlinked file."""
    table = elf.get_section_by_name(".symtab")
    return list(table.iter_symbols()) if isinstance(table, SymbolTableSection) else []


def _zig(folder: Path, *arguments: str) -> str:
    """Run one of zig's tools and return what it had to say."""
    try:
        done = subprocess.run(
            [_ZIG / "zig", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=None if arguments[0] == "build-lib" else MAX_COMPILE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise CompileError(
            f"the compiler was still busy after {MAX_COMPILE_SECONDS} s; unroll less"
        ) from None
    place = re.compile(rf"^{re.escape(SOURCE_NAME)}:(\d+):(\d+):", re.MULTILINE)
    report = place.sub(r"line \1, column \2:", done.stderr).strip()
    if done.returncode:
        first = re.search(r"^line (\d+), column \d+: (fatal )?error", report, re.MULTILINE)
        raise CompileError(report, int(first[1]) if first else None)
    return report


def _label_spills(assembly: bytes) -> bytes:
    """Turn the compiler's comments into symbols: only it can tell a spill from a local array."""
    commented = re.compile(rb"^.*// \d+-byte (?:Folded )?(Spill|Reload)\b", re.MULTILINE)
    return commented.sub(lambda line: b"%s.%d:\n%s" % (line[1], line.start(), line[0]), assembly)


def _unpool_tables(assembly: bytes) -> bytes:
    """Give a section each to small tables and strings, which -fdata-sections leaves in pools."""
    pooled = re.compile(
        rb"^(\t\.type\t(\S+),@object.*\n)"
        rb"(\t\.section\t\.rodata\.(cst|str)\d.*\n|(?!\t\.(section|data|bss|local|comm)\b))",
        re.MULTILINE,
    )
    return pooled.sub(rb'\1\t.section\t.rodata.\2,"a"\n', assembly)


def _undefined_symbols(unlinked: ELFFile) -> set[str]:
    return {each.name for each in symbols_of(unlinked) if each["st_shndx"] == "SHN_UNDEF"} - {""}


def _refuse_library_calls(names: set[str], source: str) -> None:
    for name in sorted(names):
        if not _IN_COMPILER_RT.fullmatch(name):
            uses = [
                number
                for number, text in enumerate(source.split("\n"), 1)
                if re.search(rf"\b{re.escape(name)}\b", text)
            ]
            raise CompileError(
                (f"line {uses[-1]}: " if uses else "")
                + f"{name} is not defined. Define it in this source: there is no C library "
                "beyond memcpy, memset, assert and simple maths. To see values, write them to "
                "an array or use nb.trace",
                uses[-1] if uses else None,
            )


def _linker_script(unlinked: ELFFile, undefined: set[str]) -> str:
    lines = [f"{name} = {address};" for address, name in SERVICES.items() if name in undefined]
    lines += ["SECTIONS {", f".text {CODE_ADDRESS} : {{ KEEP(cell.o(.text*)) *(.text*) }}"]
    sizes = {
        section.name: section["sh_size"]
        for section in unlinked.iter_sections()
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC
        and not section.name.startswith((".text", ".eh_frame"))
    }
    if sum(sizes.values()) > MAX_DATA_BYTES:
        raise CompileError(
            f"tables and globals take {sum(sizes.values()):,} bytes, and the limit is "
            f"{MAX_DATA_BYTES:,}; pass large arrays as arguments"
        )
    address = _DATA_ADDRESS
    for name, size in sizes.items():
        lines.append(f'"{name}" {address} : AT({address}) {{ cell.o("{name}") }}')
        address += (size // DATA_GAP + 2) * DATA_GAP
    lines.append(f".helpers {address} : AT({address}) {{ *(.rodata* .data* .got* .bss*) }}")
    return "\n".join([*lines, "/DISCARD/ : { *(.eh_frame*) }", "}"])


@cache
def _compiler_rt() -> bytes:
    """128-bit division, long double, expf and the like. Slow once; then zig has it cached."""
    with tempfile.TemporaryDirectory(prefix="neonbook-") as name:
        folder = Path(name)
        (folder / "helpers.zig").touch()
        caches = ["--cache-dir", "cache"]
        if not os.access(Path.home(), os.W_OK):
            caches += ["--global-cache-dir", "cache"]
        options = ["-target", "aarch64-freestanding-none", "-OReleaseFast", "-fstrip"]
        _zig(folder, "build-lib", "helpers.zig", "-fcompiler-rt", *options, *caches)
        return (folder / "libhelpers.a").read_bytes()

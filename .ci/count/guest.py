"""The half of the counter that runs under qemu: `guest.py LIBRARIES CASE...`.

It makes each call between the plugin's markers, and describes each recording as a line of JSON.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import neonbook as nb
from neonbook.bench.cases import prepare
from neonbook.bench.libraries import load

START, STOP = 0x7FFFFFF1, 0x7FFFFFF2  # no process has these ids


def mark(marker: int) -> None:
    with suppress(ProcessLookupError):
        os.getpgid(marker)


def record(call: Callable[[], Any], **description: Any) -> None:
    mark(START)
    call()
    mark(STOP)
    with Path(os.environ["TRACE_FOLDER"], "recordings").open("a") as file:
        print(json.dumps(description), file=file)


def main(libraries: list[str], cases: list[str]) -> None:
    nb.set_num_threads(1)
    for case in cases:
        job = prepare(case)
        ours = partial(job.ours, out=job.out)
        ours()  # a first call loads modules and packs weights
        note = partial(record, case=case, outputs=job.out.size)
        note(ours, who=f"neonbook {nb.backend()}")
        for library in filter(job.peers.__contains__, libraries):
            for way in job.peers[library](load(library, threads=1), 1):
                if job.agrees(way.read(way.call()), job.out):
                    note(way.call, who=f"{library} {way.name}")
                else:
                    print(f"{library} {way.name} disagrees on {case}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1].split(","), sys.argv[2:])

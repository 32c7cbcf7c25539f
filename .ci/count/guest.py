"""The half of the counter that runs under qemu: `guest.py LIBRARIES CASE...`.

It makes each call between the plugin's markers, and describes each recording as a line of JSON.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import neonbook as nb
from neonbook.bench.cases import prepare
from neonbook.bench.libraries import load

# umask is a cheap system call that cannot fail. It ignores the high bits, which are the markers.
START, STOP = 0x7FFFE000 | 0o022, 0x7FFFF000 | 0o022


def record(call: Callable[[], Any], **description: Any) -> None:
    # Early calls load modules, pack weights, and run bytecode that CPython has yet to specialise.
    patience = time.process_time() + 3
    for _ in range(20):
        if time.process_time() < patience:
            call()
    os.umask(START)
    call()
    os.umask(STOP)
    with Path(os.environ["TRACE_FOLDER"], "recordings").open("a") as file:
        print(json.dumps(description), file=file)


def main(libraries: list[str], cases: list[str]) -> None:
    nb.set_num_threads(1)
    for case in cases:
        job = prepare(case)
        note = partial(record, case=case, outputs=job.out.size)
        note(partial(job.ours, out=job.out), who=f"neonbook {nb.backend()}")
        for library in filter(job.peers.__contains__, libraries):
            for way in job.peers[library](load(library, threads=1), 1):
                if job.agrees(way.read(way.call()), job.out):
                    note(way.call, who=f"{library} {way.name}")
                else:
                    print(f"{library} {way.name} disagrees on {case}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1].split(","), sys.argv[2:])

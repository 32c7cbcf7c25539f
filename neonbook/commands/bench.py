"""Time the operators beside OpenCV, PyTorch, ONNX Runtime, LiteRT and NumPy."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

_RANDOM_CASES = 10  # for each operator; a quick run draws half as many


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "what",
        nargs="*",
        metavar="OPERATOR_OR_CASE",
        help="depthwise, filter2d, sep_filter2d, batch_norm, transpose, knc2nsck, reorder, "
        "or a case as the table names it, such as depthwise:56x56x128,3,1 (default: all)",
    )
    add("--threads", type=int, nargs="+", metavar="N", help="default: one, then all cores")
    add("--seed", type=int, help="time random shapes from this seed, not the standard ones")
    add("--quick", action="store_true", help="fewer cases and rounds, one thread, no overheads")
    add("--avx2", action="store_true", help="hold neonbook and the peers to AVX2")
    add("--allocate", action="store_true", help="give neonbook no out=; the peers keep theirs")
    add("--json", type=Path, metavar="FILE", help="write every time and the summary")
    add("--plot", type=Path, metavar="FILE", help="draw the speed-ups, as .png, .svg or .pdf")


def _cases(args: Namespace) -> list[str]:
    import numpy as np

    from neonbook.bench.cases import OPERATORS, random_case, standard_cases

    rng = np.random.default_rng(args.seed)
    cases = []
    for name in args.what or OPERATORS:
        standard = standard_cases(name.partition(":")[0], args.quick)
        if ":" in name:
            cases.append(name)
        elif args.seed is None:
            cases += standard
        else:
            cases += [random_case(name, rng) for _ in range(_RANDOM_CASES // (1 + args.quick))]
    return cases


def _check(args: Namespace) -> None:
    """Refuse now what would otherwise fail after minutes of timing."""
    from neonbook.operators.checks import one_of, whole_number
    from neonbook_ext.runtime import MAX_THREADS

    for threads in args.threads or []:
        whole_number("--threads", threads, 1, MAX_THREADS)
    whole_number("--seed", args.seed or 0, 0, 2**63 - 1)
    if args.plot:
        one_of("the suffix of --plot", args.plot.suffix.lower(), (".png", ".svg", ".pdf"))
    for path in filter(None, (args.json, args.plot)):
        if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise ValueError(f"cannot write {str(path)!r}; name a file in a writable folder")


def run(args: Namespace) -> int:
    from contextlib import nullcontext

    import neonbook as nb
    from neonbook.bench.libraries import AVX2_ENVIRONMENT
    from neonbook.bench.suite import run_suite
    from neonbook.pictures.speed_ups import save_speed_ups

    _check(args)
    with nb.use_backend("avx2") if args.avx2 else nullcontext():
        if args.avx2:
            os.environ.update(AVX2_ENVIRONMENT)
        report = run_suite(
            _cases(args),
            sorted({*(args.threads or [1, 1 if args.quick else nb.get_num_threads()])}),
            seconds=0.1 if args.quick else 0.25,
            allocate=args.allocate,
            held_to_avx2=args.avx2,
            with_overheads=not args.quick,
        )
    print(report.table())
    if args.json:
        report.write_json(args.json)
    if args.plot:
        save_speed_ups(report, args.plot)
    return 0

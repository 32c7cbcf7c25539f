from importlib.util import find_spec

# Without the extra, only what a plain install offers can be tested.
if not all(map(find_spec, ["ziglang", "unicorn", "capstone", "elftools"])):
    collect_ignore_glob = ["test_c_*.py"]

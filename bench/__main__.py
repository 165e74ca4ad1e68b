"""Runs the benchmarks named, or all of them."""

import sys
from importlib import import_module
from pathlib import Path

modules = [
    import_module(f"bench.{name}") for name in sys.argv[1:] or sorted(p.stem for p in Path("bench").glob("[a-z]*.py"))
]
for module in modules:
    if hasattr(module, "run"):
        module.run()

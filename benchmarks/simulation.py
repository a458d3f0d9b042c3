"""How often the conclusions are wrong, on data whose truth is known.

    python benchmarks/simulation.py [SECTION ...]

Each module of `scorecard` is a section. The tests run the same designs with fewer repeats.
"""

import sys
from importlib import import_module
from pkgutil import iter_modules

import scorecard

if __name__ == "__main__":
    modules = [module.name for module in iter_modules(scorecard.__path__)]
    for name in sys.argv[1:] or modules:
        if main := getattr(import_module(f"scorecard.{name}"), "main", None):
            main()

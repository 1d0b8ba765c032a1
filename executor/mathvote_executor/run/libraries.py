"""What a program can import: which files it may read, and what the zygote loads beforehand."""

import contextlib
import ctypes
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING, Any

from mathvote_executor.run import figures

if TYPE_CHECKING:
    from importlib.metadata import Distribution, DistributionFinder

PACKAGES = ("numpy", "scipy", "sympy", "mpmath", "math_verify", "latex2sympy2_extended", "antlr4")
# pandas and matplotlib with what they need. They are offered where they are installed.
OPTIONAL_PACKAGES = (
    *("pandas", "dateutil", "pytz", "tzdata", "six", "matplotlib", "mpl_toolkits", "pylab"),
    *("contourpy", "cycler", "fontTools", "kiwisolver", "packaging", "PIL", "pyparsing"),
)

# latex2sympy2_extended picks its parser by this distribution's version.
_METADATA = "antlr4_python3_runtime-"

# Wheels count on the system for these.
_SYSTEM_LIBRARIES = "libdl.so.2 libpthread.so.0 librt.so.1 libstdc++.so.6 libutil.so.1 libz.so.1"

_COMMON = """
    bisect collections datetime decimal fractions functools heapq itertools math re typing
"""
# Without Landlock a run can open no file, so these are all that it can import.
_WITHOUT_LANDLOCK = """
    __future__ _strptime abc array asyncio base64 bisect calendar cmath concurrent.futures.thread
    contextlib copy csv ctypes dataclasses encodings.ascii encodings.latin_1 encodings.utf_8_sig
    encodings.unicode_escape enum graphlib hashlib heapq io json numbers operator pprint queue
    secrets signal statistics string struct tempfile textwrap threading time traceback types
    unicodedata warnings
    numpy.fft numpy.linalg numpy.ma numpy.polynomial numpy.random
    sympy.abc sympy.parsing.sympy_parser sympy.physics.units sympy.stats
    antlr4.LL1Analyzer logging math_verify
"""
_SCIPY_PARTS = "constants integrate interpolate linalg optimize sparse special stats"
# sympy imports much of these only when a function first needs it.
_SYMPY_PARTS = """
    assumptions calculus combinatorics concrete core functions geometry integrals logic matrices
    ntheory polys series sets sets.handlers simplify solvers tensor
"""

_ARITHMETIC = """
def total(count=2):
    each = 3 / 4
    for n in range(count):
        if n > 0:
            each += max(n, 1) * (5 - n) ** 2
    return round(each, 2)
result = int(total() // 1) + len(f"{total()}")
print(end="")
"""
_ALGEBRA = "import sympy\ny = sympy.Symbol('y')\nresult = sympy.solve(5 * y - 35, y)[0]"
# What a run of each flavour of zygote does while it waits.
REHEARSALS = {
    "plain": (_ARITHMETIC,),
    "scientific": (_ARITHMETIC, _ALGEBRA),
    "scipy": (_ARITHMETIC,),
    "data": (_ARITHMETIC,),
}


class _PackageFinder:
    """Finds the documented packages, whose parent folder is neither on sys.path nor readable."""

    def __init__(self, specs: dict[str, ModuleSpec], metadata: list[str]) -> None:
        self._specs, self._metadata = specs, metadata

    def find_distributions(self, context: "DistributionFinder.Context") -> "list[Distribution]":
        from importlib.metadata import Distribution

        found = map(Distribution.at, self._metadata)
        return [each for each in found if context.name in (None, each.name)]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return self._specs.get(name)


def expose_packages(parents: list[str]) -> list[str]:
    """Makes the documented packages importable from `parents`, and returns their folders."""
    loader: Any = figures.BackendLoader()
    specs, folders = {figures.BACKEND: ModuleSpec(figures.BACKEND, loader)}, []
    for name in PACKAGES + OPTIONAL_PACKAGES:
        if spec := PathFinder.find_spec(name, parents):
            specs[name] = spec
            for path in spec.submodule_search_locations or [str(spec.origin)]:
                # A wheel keeps its shared libraries beside the package, under the project's name.
                folders += [path, f"{path}.libs".replace("/PIL.libs", "/pillow.libs")]
        elif name in PACKAGES:
            raise ModuleNotFoundError(f"the package {name} is not installed")
    entries = [entry for parent in parents for entry in os.scandir(parent)]
    metadata = [entry.path for entry in entries if entry.name.startswith(_METADATA)]
    sys.meta_path.append(_PackageFinder(specs, metadata))
    return folders + metadata


def readable_paths(packages: list[str]) -> list[str]:
    """The standard library, `packages`, and the system's files that those two load."""
    paths = [*packages, "/etc/ld.so.cache", "/usr/share/zoneinfo", "/dev/urandom"]
    for folder in filter(os.path.isdir, sys.path):
        # Entry by entry, since the standard library's folder can hold site-packages.
        paths.append(f"{folder}/.")
        paths += [
            entry.path
            for entry in os.scandir(folder)
            if entry.name not in ("site-packages", "dist-packages") and not entry.is_symlink()
        ]
    return paths + _shared_libraries()


def preload(flavour: str, *, everything: bool) -> None:
    """Imports what runs of this flavour start with. `everything` is for want of Landlock."""
    for name in _COMMON.split():
        importlib.import_module(name)
    if everything:
        for name in _WITHOUT_LANDLOCK.split():
            importlib.import_module(name)
        _preload_sympy_parts()
    if everything or flavour == "scipy":
        for part in _SCIPY_PARTS.split():
            importlib.import_module(f"scipy.{part}")
    if flavour == "scientific":
        _warm_up()
    if flavour == "data":
        _preload_tables_and_plots()
    if selectors := sys.modules.get("selectors"):
        # Imported within a run, the module finds by itself that epoll is denied.
        vars(selectors)["DefaultSelector"] = selectors.PollSelector
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None


def reseed() -> None:
    """Gives a run its own random streams. The `random` module does this by itself on fork."""
    for name in ("numpy.random", "sympy.core.random"):
        if module := sys.modules.get(name):
            module.seed()


def _warm_up() -> None:
    """Triggers the lazy imports and caches that common programs would each pay for."""
    import numpy
    import sympy

    numpy.random.seed()
    numpy.linalg.solve(numpy.eye(2), numpy.ones(2))
    x, y = sympy.symbols("x y")
    for factor in (2, 3, 0.5):
        str(sympy.solve(factor * x - 6, x))
        sympy.solve([sympy.Eq(x + y, 5), sympy.Eq(x, factor * y)], [x, y])
        sympy.solve(x**2 - factor, x)
    sympy.simplify(sympy.integrate(sympy.sin(x) ** 2, (x, 0, sympy.pi)))


def _preload_tables_and_plots() -> None:
    """Loads pandas and matplotlib, if they are installed, with the fonts and the PNG writer."""
    with contextlib.suppress(ImportError):
        importlib.import_module("pandas").DataFrame({"a": [1]}).describe().to_csv()
    with contextlib.suppress(ImportError, OSError):
        pyplot = importlib.import_module("matplotlib.pyplot")
        pyplot.plot([0, 1])
        pyplot.title("$x^2$")
        figures.collect()
        # A font that stayed open would share its descriptor, which runs do not inherit.
        importlib.import_module("matplotlib.font_manager")._get_font.cache_clear()


def _preload_sympy_parts() -> None:
    import pkgutil
    import warnings

    for part in _SYMPY_PARTS.split():
        package = importlib.import_module(f"sympy.{part}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if not module.name.endswith((".tests", ".benchmarks")):
                with warnings.catch_warnings(action="ignore"), contextlib.suppress(ImportError):
                    importlib.import_module(module.name)


def _shared_libraries() -> list[str]:
    """Asks a throwaway process which files the extension modules need, such as libsqlite3."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            folders = [folder for folder in sys.path if folder.endswith("lib-dynload")]
            extensions = [e.path for f in filter(os.path.isdir, folders) for e in os.scandir(f)]
            for library in (*extensions, *_SYSTEM_LIBRARIES.split()):
                with contextlib.suppress(OSError):
                    ctypes.CDLL(library)
            with open("/proc/self/maps", "rb") as maps, open(writer, "wb") as pipe:
                pipe.write(maps.read())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        mapped = {os.fsdecode(line.split(maxsplit=5)[-1]) for line in pipe.read().splitlines()}
    os.waitpid(child, 0)
    return sorted(path for path in mapped if path.startswith("/") and ".so" in path)

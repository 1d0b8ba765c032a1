"""Runs a model's program, and finds its answer wherever it was left. It runs in the executor."""

import ast
import linecache
import sys
from typing import Any

# The executor quotes the failing line of the file with this name.
_FILE = "<program>"
_ANSWER_NAMES = ("result", "ans", "answer", "final_answer")
_DEEPEST_WRAPPING = 4


def main(source: str, imports: str) -> object:
    """Runs `imports` and then `source` as the main module, and returns the answer or None."""
    names = vars(sys.modules["__main__"])
    linecache.cache[_FILE] = (len(source), None, source.splitlines(True), _FILE)
    tree = ast.parse(source, _FILE)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    _mend_defaults(tree)
    exec(imports, names)
    last_value = _run(tree, names)
    found = (*map(names.get, _ANSWER_NAMES), last_value)
    value = next((each for each in found if each is not None and not callable(each)), None)
    if value is None and (function := _forgotten_function(tree, used)):
        value = names[function]()
    value = _unwrapped(value)
    return _written_complex(value) if isinstance(value, complex) else value


class _Substitute(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._values.get(node.id, node)


def _mend_defaults(tree: ast.Module) -> None:
    """Models write `def f(a=3, b=2 * a)`, although a default cannot see another parameter."""
    assignments = (
        node for each in tree.body if isinstance(each, ast.Assign) for node in ast.walk(each)
    )
    global_names = {node.id for node in assignments if isinstance(node, ast.Name)}
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        parameters, defaults = function.args.args, function.args.defaults
        earlier: dict[str, ast.expr] = {}
        for place in range(-min(len(defaults), len(parameters)), 0):
            defaults[place] = _Substitute(earlier).visit(defaults[place])
            if parameters[place].arg not in global_names:
                earlier[parameters[place].arg] = defaults[place]


def _run(tree: ast.Module, names: dict[str, Any]) -> object:
    """Returns the value of the last statement, if it is an expression."""
    last = tree.body[-1] if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    statements = ast.Module(tree.body[:-1] if last else tree.body, [])
    try:
        exec(compile(statements, _FILE, "exec"), names)
        return eval(compile(ast.Expression(last.value), _FILE, "eval"), names) if last else None
    except SystemExit as stop:
        if stop.code:
            raise
        return None


def _forgotten_function(tree: ast.Module, used: set[str]) -> str | None:
    """The function that the model wrote to give the answer, and never called."""
    defined = (node.name for node in tree.body if isinstance(node, ast.FunctionDef))
    uncalled = [name for name in defined if name not in used]
    if "math_tool" in uncalled:
        return "math_tool"
    return uncalled[-1] if uncalled and "print" not in used else None


def _unwrapped(value: Any) -> object:
    """A solver's list of one solution is that solution."""
    for _ in range(_DEEPEST_WRAPPING):
        if hasattr(value, "tolist"):
            value = value.tolist()
        is_collection = isinstance(value, list | tuple | set | dict)
        if (is_collection or type(value).__name__ == "FiniteSet") and len(value) <= 1:
            value = next(iter(value.values() if isinstance(value, dict) else value), None)
    return value


def _written_complex(value: complex) -> object:
    """Python writes -2 + 7i as (-1.9999999999999996+7j)."""
    if not 0 < abs(value) < 1e12:
        return value
    real, imaginary = (round(part, 10) + 0.0 for part in (value.real, value.imag))
    sign = "-" if imaginary < 0 else "+"
    return f"{real:.12g} {sign} {abs(imaginary):.12g}i" if imaginary else real

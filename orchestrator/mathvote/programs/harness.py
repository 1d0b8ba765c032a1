"""Runs a model's program, and finds its answer wherever it was left. It runs in the executor."""

import ast
import linecache
import math
import sys
from typing import Any

# The executor quotes the failing line of the file with this name.
_FILE = "program.py"
_ANSWER_NAMES = ("result", "ans", "answer", "final_answer")
_DEEPEST_WRAPPING = 4
_RELIABLE_DIGITS = 14


def main(source: str, imports: str, without_noise: bool = False) -> object:
    """Runs `imports` and then `source` as the main module, and returns the answer or None.

    `without_noise` rounds each sum to the precision of its terms, so that 0.3 - 0.1 - 0.2 is 0.
    """
    names = vars(sys.modules["__main__"])
    linecache.cache[_FILE] = (len(source), None, source.splitlines(True), _FILE)
    tree = ast.parse(source, _FILE)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    _mend_defaults(tree)
    _drop_exit_statuses(tree)
    if without_noise:
        names["_settled"] = _settled
        ast.fix_missing_locations(_Settle().visit(tree))
    exec(imports, names)
    last_value = _run(tree, names)
    found = (*map(names.get, _ANSWER_NAMES), last_value)
    value = next((each for each in found if each is not None and not callable(each)), None)
    if value is None and (function := _forgotten_function(tree, used)):
        value = names[function]()
    value = _unwrapped(value)
    if isinstance(value, complex):
        return _written_complex(value)
    return _written(value) if _is_collection(value) else value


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


def _drop_exit_statuses(tree: ast.Module) -> None:
    """In a function that prints its answer, a closing `return 0` is no answer."""
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        nodes = list(ast.walk(function))
        prints = any(isinstance(node, ast.Name) and node.id == "print" for node in nodes)
        returned = [node.value for node in nodes if isinstance(node, ast.Return)]
        last = function.body[-1]
        are_statuses = all(isinstance(each, ast.Constant) for each in returned)
        if (
            prints
            and are_statuses
            and isinstance(last, ast.Return)
            and ast.unparse(last) == "return 0"
        ):
            last.value = None


class _Settle(ast.NodeTransformer):
    """Passes each sum, difference and angle function through `_settled`."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Add | ast.Sub):
            return node
        return self._call(
            "a + b" if isinstance(node.op, ast.Add) else "a - b", node.left, node.right
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        if not isinstance(node.target, ast.Name) or not isinstance(node.op, ast.Add | ast.Sub):
            return node
        total = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.copy_location(ast.Assign([node.target], self.visit_BinOp(total)), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = ast.unparse(node.func).rpartition(".")[2]
        if name not in ("sin", "cos", "tan", "sum") or len(node.args) != 1 or node.keywords:
            return node
        terms = ast.List([ast.Starred(node.args[0], ast.Load())], ast.Load())
        return self._call("a(b)", node.func, terms if name == "sum" else node.args[0])

    @staticmethod
    def _call(operation: str, *operands: ast.expr) -> ast.expr:
        function = ast.parse(f"lambda a, b: {operation}", mode="eval").body
        return ast.Call(ast.Name("_settled", ast.Load()), [function, *operands], [])


def _settled(operation: Any, first: Any, second: Any) -> object:
    """The operation's result, without the digits that its largest term could not hold."""
    result = operation(first, second)
    terms = [first, *(second if isinstance(second, list) else [second])]
    largest = max((abs(each) for each in terms if isinstance(each, int | float)), default=0)
    if not (isinstance(result, float) and math.isfinite(result) and largest):
        return result
    return round(result, _RELIABLE_DIGITS - math.ceil(math.log10(largest))) + 0.0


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
        if _is_collection(value) and len(value) == 1:
            (value,) = value.values() if isinstance(value, dict) else value
    return value


def _is_collection(value: object) -> bool:
    is_sympy = type(value).__name__ in ("FiniteSet", "EmptySet", "Tuple")
    return is_sympy or isinstance(value, list | tuple | set | frozenset | dict)


def _written(value: Any) -> str:
    """As a person would write it: "2, 5", "(3, 4)", "x = 5, y = 4" or "80 km/h"."""
    value = _unwrapped(value)
    if isinstance(value, complex):
        value = _written_complex(value)
    if not _is_collection(value):
        return f"{value:.12g}" if isinstance(value, float) else str(value)
    if not value:
        return "[]"
    if isinstance(value, dict):
        if len(value) == 2 and "unit" in value:
            return " ".join(_written(value[key]) for key in sorted(value, key="unit".__eq__))
        return ", ".join(f"{name} = {_written(each)}" for name, each in value.items())
    parts = [_written(each) for each in value]
    is_unit = [isinstance(each, str) and not any(map(str.isdigit, each[:1])) for each in value]
    if is_unit == [False, True] * (len(parts) // 2):
        return " ".join(parts)
    is_tuple = isinstance(value, tuple) or type(value).__name__ == "Tuple"
    return f"({', '.join(parts)})" if is_tuple and not any(is_unit) else ", ".join(parts)


def _written_complex(value: complex) -> object:
    """Python writes -2 + 7i as (-1.9999999999999996+7j)."""
    if not 0 < abs(value) < 1e12:
        return value
    real, imaginary = (round(part, 10) + 0.0 for part in (value.real, value.imag))
    sign = "-" if imaginary < 0 else "+"
    return f"{real:.12g} {sign} {abs(imaginary):.12g}i" if imaginary else real

"""Reads a created tool's signature from its source, which is parsed here and never run."""

import ast
import operator
from functools import reduce
from inspect import Parameter
from typing import Any, Literal

from memory.faults import Fault

CODE_CHARS = 20_000
_TYPES: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": bool, "list": list, "dict": dict, "any": Any}
_USABLE = "str, int, float, bool, list, dict, Literal and unions of them"


def parameters_of(name: str, code: str) -> list[Parameter]:
    function = _function(name, code).args
    if function.vararg or function.kwarg or function.posonlyargs:
        raise Fault(f"{name} must have named parameters only: no *, ** or / ones.")
    defaults = [*[None] * (len(function.args) - len(function.defaults)), *function.defaults, *function.kw_defaults]
    parameters = []
    for argument, default in zip([*function.args, *function.kwonlyargs], defaults, strict=True):
        if argument.arg.startswith("_"):
            raise Fault(f"The parameter {argument.arg} must not start with an underscore.")
        try:
            kind, value = _type(argument.annotation), ast.literal_eval(default) if default else Parameter.empty
        except (ValueError, TypeError, RecursionError):
            raise Fault(
                f"The parameter {argument.arg} needs a type ({_USABLE}), and a literal for any default."
            ) from None
        parameters.append(Parameter(argument.arg, Parameter.KEYWORD_ONLY, default=value, annotation=kind))
    return parameters


def imports_of(code: str) -> str:
    """Every import, those inside functions too, so that a check meets the ones that the sandbox lacks."""
    found = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Import | ast.ImportFrom))
    return "\n".join(line for line in map(ast.unparse, found) if not line.startswith("from __future__"))


def as_module(code: str) -> str:
    """Without its `if __name__ == "__main__":` block, which a sandbox would run at every call."""
    tree = ast.parse(code)
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if __name__ == '__main__':")]
    return ast.unparse(tree)


def names_called(code: str) -> set[str]:
    """The functions that the code calls by a name which it does not bind itself."""
    called, bound = set(), set()
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(func=ast.Name(id=name)):
                called.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.arg(arg=name):
                bound.add(name)
            case ast.Name(id=name, ctx=ast.Store()):
                bound.add(name)
            case ast.alias():
                bound.add(node.asname or node.name)
    return called - bound


def _function(name: str, code: str) -> ast.FunctionDef:
    if len(code) > CODE_CHARS:
        raise Fault(f"A tool's code may have at most {CODE_CHARS:,} characters.")
    try:
        tree = ast.parse(code)
    except SyntaxError as error:
        raise Fault(f"The code is not valid Python: {error.msg}, at line {error.lineno}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise Fault("The code is nested too deeply, or holds a character that Python forbids.") from None
    for node in reversed(tree.body):
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return node
    raise Fault(f"The code must define a plain function named {name}, with `def` and not `async def`.")


def _type(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=None):
            return type(None)
        case ast.Name(id=name) | ast.Attribute(attr=name) if name.lower() in _TYPES:
            return _TYPES[name.lower()]
        case ast.BinOp(op=ast.BitOr()):
            return _type(node.left) | _type(node.right)
        case ast.Subscript(value=ast.Name(id=name) | ast.Attribute(attr=name)):
            items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            match name.lower(), len(items):
                case "literal", _:
                    return operator.getitem(Literal, tuple(map(ast.literal_eval, items)))
                case "optional", 1:
                    return _type(items[0]) | None
                case "union", _:
                    return reduce(operator.or_, map(_type, items))
                case ("list", 1) | ("dict", 2):
                    return _TYPES[name.lower()][tuple(map(_type, items))]
    raise ValueError("not a type that JSON can hold")

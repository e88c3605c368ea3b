"""JMESPath, where the Python library departs from the specification at jmespath.org."""

from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter

from genepool.engine.core.parts import FieldError


class _Interpreter(TreeInterpreter):
    def visit_comparator(self, node: Any, value: Any) -> Any:
        try:
            return super().visit_comparator(node, value)
        except TypeError:  # ordering a number and a string gives null
            return None


def search(path: str, value: Any) -> Any:
    """Return what is at the path, or None where it cannot be applied to this value."""
    try:
        return _Interpreter().visit(jmespath.compile(path).parsed, value)
    # The library lets Python's own errors through, as for the ceiling of infinity.
    except (JMESPathError, TypeError, ValueError, OverflowError):
        return None


def check_path(path: str) -> None:
    """Refuse what can never work, which the library notices only once a reply is paid for."""
    nodes: list[Any] = [jmespath.compile(path).parsed]
    while nodes:
        node = nodes.pop()
        if node["type"] == "function_expression":
            _check_call(node["value"], len(node["children"]))
        if node["type"] != "slice":
            nodes += node["children"]
        elif node["children"][2] == 0:
            raise FieldError("A slice's step cannot be 0")


def _check_call(name: str, count: int) -> None:
    functions: dict[str, Any] = Functions.FUNCTION_TABLE
    if name not in functions:
        raise FieldError(f"JMESPath has no function {name}(). It has {', '.join(functions)}")
    signature = functions[name]["signature"]
    is_variadic = signature[-1].get("variadic", False)
    if count < len(signature) or (count > len(signature) and not is_variadic):
        least = "at least " if is_variadic else ""
        raise FieldError(f"{name}() takes {least}{len(signature)} argument(s), not {count}")

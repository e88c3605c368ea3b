"""Evaluates one formula for one candidate."""

from pydantic import TypeAdapter

from genepool.engine.encodings import AnyEncoding
from genepool.formulas.constraints import compile_constraints
from genepool.problems.expression import Expression

REAL = {"type": "real", "length": 3, "low": -1e9, "high": 1e9}


def stepped(*steps, **more):
    each = {"type": "real", "low": 0, "high": 100} | more
    variables = {name: each | {"step": step} for name, step in zip("abc", steps, strict=False)}
    return {"type": "mixed", "variables": variables}


def encoding_of(definition):
    return TypeAdapter(AnyEncoding).validate_python(definition).resolve()


def value(formula, x=(1, 2, 3), definition=REAL):
    encoding = encoding_of(definition)
    genes = encoding.encode(x if isinstance(x, dict) else list(x))
    instance = Expression(formula=formula).load(encoding, {}.get)
    return instance.evaluate(encoding.values(genes)).item()


def excess(formula, x, definition=REAL):
    encoding = encoding_of(definition)
    return compile_constraints([formula], encoding)(encoding.values(encoding.encode(x))).item()


def formula_job(goal, formula, encoding, *constraints, **more):
    fitness = {"type": "expression", "formula": formula}
    return {
        "goal": goal,
        "encoding": encoding,
        "fitness": fitness,
        "constraints": [*constraints],
    } | more

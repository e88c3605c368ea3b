"""A plan's report as one table, with a row for each visit and each stop that is left out."""

from typing import Any

from genepool.engine.core.instance import Rows


def sheet(report: dict[str, Any]) -> Rows:
    rows = [
        {"vehicle": route["vehicle"], "order": order} | _cells(visit, report["on_clock"])
        for route in report["routes"]
        for order, visit in enumerate(route["visits"])
    ]
    rows += [
        {"type": "left out", "stop": each["stop"], "reason": each["message"]}
        for each in report["left_out"]
    ]
    return rows


def _cells(visit: dict[str, Any], has_clock: bool) -> dict[str, Any]:
    names = "type", "stop", "arrival", "wait", "begin", "departure", "late", "distance"
    cells, load = {name: visit[name] for name in names}, visit["load"]
    if has_clock:
        cells |= visit["clock"]
    if not isinstance(load, list | dict):
        return cells | {"load": load}
    measures = load if isinstance(load, dict) else dict(enumerate(load))
    return cells | {f"load.{name}": amount for name, amount in measures.items()}

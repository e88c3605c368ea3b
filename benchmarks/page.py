"""Keeps each section's latest result, and joins them into the benchmarks page."""

import datetime
import os
import platform
import re
from pathlib import Path

from benchmarks.bench import DOCS, Section, Table

PAGE = DOCS / "benchmarks.md"
FIRST = ["engine", "service", "black_box"]

INTRODUCTION = """# Benchmarks

`make benchmark` measures every section and rewrites this page; `make benchmark ARGS=engine`
measures one. Add `--data FOLDER` to `ARGS` for the public problems, which the project does not
ship, and `--thorough` for more instances and seeds. Timings drift between runs, so compare only
figures within one section.
"""
_SECTION = re.compile(r"<!-- (\w+) -->\n(.*?)(?=<!-- \w+ -->|\Z)", re.DOTALL)


def render(section: Section) -> str:
    parts = [f"## {section.title}", section.method.strip(), *map(_table, section.tables)]
    parts += [f"![{section.title}](images/{name}.png)" for name in section.plots]
    parts.append(f"Measured on {datetime.date.today()}, on {_machine()}.")
    return "\n\n".join(parts)


def keep(name: str, section: Section) -> None:
    sections = dict(_SECTION.findall(PAGE.read_text())) if PAGE.exists() else {}
    sections[name] = render(section)
    order = [each for each in FIRST if each in sections] + sorted(sections.keys() - set(FIRST))
    body = "".join(f"\n<!-- {each} -->\n{sections[each].strip()}\n" for each in order)
    PAGE.write_text(INTRODUCTION + body)


def _table(table: Table) -> str:
    lines = [table.columns, ["---"] * len(table.columns), *table.rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float) and not 1000 <= abs(value) < 1e12:
        return f"{value:.4g}"
    return f"{value:,.0f}" if isinstance(value, int | float) else str(value)


def _machine() -> str:
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    processor = named[1] if named else platform.machine()
    return f"{os.cpu_count()} cores of {processor} with Python {platform.python_version()}"

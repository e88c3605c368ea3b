"""Reads VRPLIB's vehicle routing files, with the fields that PyVRP adds to them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from genepool.data.dataset import Dataset, UnreadableFileError
from genepool.data.readers.tsplib import Sections, count_in, split_sections, weight_matrix
from genepool.engine.arrays import Floats

MAX_NODES = 11_000
MAX_VEHICLES = 10_000
_MOST_CELLS = 10_000_000

# Each field's least and most numbers for one node, or for one vehicle.
_OF_NODES = {
    "NODE_COORD": (2, 2),
    "DISPLAY_DATA": (2, 2),
    "DEMAND": (1, 8),
    "LINEHAUL": (1, 8),
    "BACKHAUL": (1, 8),
    "SERVICE_TIME": (1, 1),
    "TIME_WINDOW": (2, 2),
    "RELEASE_TIME": (1, 1),
    "PRIZE": (1, 1),
    "PICKUP_AND_DELIVERY": (6, 6),
}
_OF_VEHICLES = {
    "CAPACITY": (1, 8),
    "VEHICLES_DEPOT": (1, 1),
    "VEHICLES_FIXED_COST": (1, 1),
    "VEHICLES_UNIT_DISTANCE_COST": (1, 1),
    "VEHICLES_MAX_DISTANCE": (1, 1),
    "VEHICLES_MAX_DURATION": (1, 1),
    "VEHICLES_MAX_RELOADS": (1, 1),
    "VEHICLES_RELOAD_DEPOT": (0, 4),
    "VEHICLES_ALLOWED_CLIENTS": (0, MAX_NODES),
}
_WIDTHS = _OF_NODES | _OF_VEHICLES
_NAMING_NODES = ("VEHICLES_DEPOT", "VEHICLES_RELOAD_DEPOT", "VEHICLES_ALLOWED_CLIENTS", "DEPOT")
_DESCRIBING = {"NAME", "COMMENT", "TYPE", "DIMENSION", "VEHICLES", "DISPLAY_DATA_TYPE"}
_DESCRIBING |= {"EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE"}


@dataclass
class VrplibInstance(Dataset):
    name: str
    kind: str
    nodes: int
    vehicles: int | None
    """None if there may be any number."""
    fields: dict[str, Floats]
    """By their names in the file, a row for each node or vehicle, or one row for all. Short rows
    are filled with NaN. Nodes are numbered from 0."""

    def summary(self) -> dict[str, Any]:
        depots = self.fields["DEPOT"].size
        counts = {"stops": self.nodes - depots, "depots": depots, "vehicles": self.vehicles}
        return {"name": self.name, **counts, "fields": sorted(self.fields)}


def read_vrplib(content: bytes) -> VrplibInstance:
    by_line = [f"{name}_SECTION" for name in _WIDTHS]
    header, sections = split_sections(content, ("EDGE_WEIGHT_SECTION", "DEPOT_SECTION"), by_line)
    kind = header.get("TYPE", "CVRP").upper()
    if kind in ("TSP", "ATSP", "VRPB"):
        hint = "" if kind == "VRPB" else ". Use format=tsplib"
        raise UnreadableFileError(f"TYPE is {kind}, which is not read as VRPLIB{hint}")
    nodes = count_in(header, "DIMENSION", MAX_NODES)
    vehicles = count_in(header, "VEHICLES", MAX_VEHICLES) if "VEHICLES" in header else None
    fields = {name: _constant(name, header[name]) for name in header if name not in _DESCRIBING}
    if "DISTANCE" in fields:  # in the classic files, a route's length includes its service times
        fields["VEHICLES_MAX_DURATION"] = fields.pop("DISTANCE")
    for name in _WIDTHS:
        if f"{name}_SECTION" in sections:
            count = nodes if name in _OF_NODES else vehicles or count_in(header, "VEHICLES", 1)
            fields[name] = _rows(sections, name, count)
    depots = np.array(sections.get("DEPOT_SECTION", [1.0]))
    fields["DEPOT"] = np.unique(depots[depots != -1])[None]
    for name in fields.keys() & _NAMING_NODES:
        fields[name] = _node_numbers(fields[name], name, nodes)
    if not 0 < fields["DEPOT"].size < nodes:
        raise UnreadableFileError("The file needs at least one depot, and one other node")
    _add_distances(header, sections, fields, nodes)
    return VrplibInstance(header.get("NAME", "")[:200], kind[:40], nodes, vehicles, fields)


def _add_distances(
    header: dict[str, str], sections: Sections, fields: dict[str, Floats], nodes: int
) -> None:
    weight_type = header.get("EDGE_WEIGHT_TYPE", "").upper()
    if weight_type == "EXPLICIT":
        layout = header.get("EDGE_WEIGHT_FORMAT", "").upper()
        fields["EDGE_WEIGHT"] = weight_matrix(sections, nodes, layout)
        if (fields["EDGE_WEIGHT"] < 0).any():
            raise UnreadableFileError("EDGE_WEIGHT_SECTION has a negative distance")
    elif weight_type != "EUC_2D":
        raise UnreadableFileError("EDGE_WEIGHT_TYPE must be EUC_2D or EXPLICIT")
    elif "NODE_COORD" not in fields:
        raise UnreadableFileError("The file has no NODE_COORD_SECTION")


def _constant(name: str, text: str) -> Floats:
    if name != "DISTANCE" and _WIDTHS.get(name, (2,))[0] > 1:
        raise UnreadableFileError(f"{name[:40]} is not supported")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise UnreadableFileError(f"{name} must be a number, not {text[:40]!r}")
    return np.array([[number]])


def _rows(sections: Sections, name: str, count: int) -> Floats:
    numbers, (least, most) = np.array(sections[f"{name}_SECTION"]), _WIDTHS[name]
    ends = np.flatnonzero(np.isnan(numbers))
    lines = sorted(np.split(numbers, ends + 1)[:-1], key=lambda line: line[0])
    if [line[0] for line in lines] != list(range(1, count + 1)):
        raise UnreadableFileError(
            f"{name}_SECTION needs a line for each of the numbers 1 to {count}, and has {len(ends)}"
        )
    width = max(len(line) - 2 for line in lines)
    if count * width > _MOST_CELLS:
        raise UnreadableFileError(f"{name}_SECTION has more than {_MOST_CELLS:,} numbers")
    rows = np.full((count, max(width, 1)), math.nan)
    for row, line in zip(rows, lines, strict=True):
        values = line[1:-1]
        if not least <= len(values) <= most or (least and len(values) != width):
            needed = min(max(width, least), most)
            message = f"has {len(values)} numbers after {line[0]:g}, where {needed} are expected"
            raise UnreadableFileError(f"{name}_SECTION {message}")
        row[: len(values)] = values
    return rows


def _node_numbers(rows: Floats, name: str, nodes: int) -> Floats:
    given = rows[~np.isnan(rows)]
    if len(faulty := given[(given % 1 != 0) | (given < 1) | (given > nodes)]):
        raise UnreadableFileError(f"{name} has {faulty[0]:g}, which is no node from 1 to {nodes}")
    return rows - 1

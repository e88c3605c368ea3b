"""Every algorithm, operator, encoding and built-in problem, at a small and a large size."""

from dataclasses import dataclass

from benchmarks.bench import Bench, Section, Table
from benchmarks.parts.cases import Case, all_cases, unswept
from benchmarks.parts.timing import Cost

METHOD = """
{cases} cases, taken from the catalogue, in CPU time on the engine alone. Problems and encodings are
timed on batches of 120 candidates. An algorithm is timed over the start of a job with its default
settings, once by the genome's length and once by the population. An operator is timed inside
the generational or steady-state GA, so its cost includes evaluation and history, and alone on
subsets and sequences. Costs are nanoseconds per candidate and per gene, or per row of a table.

The first table has the costliest at their large size. These are the algorithms that fit a model or
run a local search for each candidate. The second has every case whose cost grew at least {steep}
times as much as its work, which is the square of the length for `qap`, for the covariance matrix
and for local searches. (`screening` fits its model to up to 250 scores, and a small population
starts with fewer. `holland` builds the whole wheel for each child.)
The third has every case in which a peer was faster, of {comparisons}
comparisons with genoxide's and pymoo's own problems, algorithms and operators. Where Genepool
prunes by hypervolume they run SMS-EMOA. Neither peer removes duplicates or keeps a history, and
genoxide does not score a child that equals its parent. pymoo's algorithms, and genoxide's on tours,
call Genepool's compiled fitness. The algorithms that genoxide has are also timed at tiny sizes,
where the fixed cost of a step outweighs its work.
"""

COSTLIEST, STEEP = 8, 1.5


@dataclass
class Swept:
    case: Case
    small: Cost
    large: Cost

    @property
    def sizes(self) -> str:
        return "{:,} and {:,} {}".format(*self.case.sizes, self.case.unit)

    @property
    def nanoseconds(self) -> list[float]:
        costs = zip((self.small, self.large), self.case.sizes, strict=True)
        return [1e9 * cost.ours / self.case.elements(size) for cost, size in costs]

    @property
    def growth(self) -> float:
        """How much the cost grew, over how much the work did."""
        small, large = self.case.sizes
        return self.large.ours / self.small.ours / (large / small) ** self.case.power

    def comparisons(self) -> list[tuple[str, str, str, float]]:
        return [
            (self.case.name, f"{size:,} {self.case.unit}", peer, theirs / cost.ours)
            for cost, size in zip((self.small, self.large), self.case.sizes, strict=True)
            for peer, theirs in cost.peers.items()
        ]


def measure(bench: Bench) -> Section:
    swept = [_sweep(case, 5 if bench.thorough else 1) for case in all_cases()]
    comparisons = [row for each in swept for row in each.comparisons()]
    lost = sorted((row for row in comparisons if row[-1] < 1), key=lambda row: row[-1])
    method = METHOD.format(cases=len(swept), steep=STEEP, comparisons=len(comparisons))
    if missing := unswept():
        method += f"\nNot swept, for want of an instance: {', '.join(missing)}.\n"
    tables = [
        _costs(sorted(swept, key=lambda each: -each.nanoseconds[1])[:COSTLIEST]),
        _costs([each for each in swept if each.growth >= STEEP]),
        Table(
            ["Case", "Size", "Faster peer", "Genepool's speed against it"],
            [[*row, f"{ratio:.2f}"] for *row, ratio in lost] or [["None", "", "", ""]],
        ),
    ]
    return Section("Every part", method, tables)


def _sweep(case: Case, repeats: int) -> Swept:
    """Keep each side's least time. A case that would be listed is measured twice more."""
    swept = Swept(case, *map(case.cost, case.sizes))
    is_listed = swept.growth >= STEEP or any(row[-1] < 1 for row in swept.comparisons())
    for _ in range(repeats - 1 + 2 * is_listed):
        swept.small.keep_least(case.cost(case.sizes[0]))
        swept.large.keep_least(case.cost(case.sizes[1]))
    return swept


def _costs(swept: list[Swept]) -> Table:
    columns = ["Case", "Sizes", "Small, ns", "Large, ns", "Growth over the work's"]
    rows = [[each.case.name, each.sizes, *each.nanoseconds, f"{each.growth:.2f}"] for each in swept]
    return Table(columns, rows or [["None", "", "", "", ""]])

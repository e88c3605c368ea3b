"""How a generational population's size changes. `population_size` is the most that it reaches."""

from typing import Literal, Self

from pydantic import Field

from genepool.engine.arrays import Rng
from genepool.engine.core.algorithm import MAX_POPULATION
from genepool.engine.core.parts import FieldError, Settings
from genepool.engine.jit.rng import draw_unit


class Resizing(Settings):
    """Lets the size vary from `min` up to `population_size`. The history shows it as `size`."""

    rule: Literal["adaptive", "random", "grow", "shrink"] = "adaptive"
    """`adaptive` shrinks after a generation that improved on its parents' best and grows after any
    other. `random` tosses a coin."""
    change: float = Field(0.1, gt=0, le=10)
    """The size is multiplied or divided by 1 + `change`, and moves by at least one member."""
    min: int | None = Field(None, ge=2, le=MAX_POPULATION)
    """The fewest members. By default, a quarter of the most."""
    start: int | None = Field(None, ge=2, le=MAX_POPULATION)
    """The size of generation 0. By default `min` to grow, the most to shrink, or else halfway."""

    def resolve(self, most: int, elitism: int, initial: int) -> Self:
        fewest = self.min or min(max(most // 4, 2, elitism + 1), self.start or most)
        if not elitism < fewest <= most:
            allowed = f"above the elitism, {elitism}, and at most the population size, {most}"
            raise FieldError(f"Must be {allowed}", "min")
        usual = {"grow": fewest, "shrink": most}.get(self.rule, (fewest + most) // 2)
        lowest = min(max(fewest, initial), most)
        start = self.start or max(usual, lowest)
        if not lowest <= start <= most:
            limits = "min, the initial candidates and population_size"
            raise FieldError(f"Must be from {lowest} to {most}, to agree with {limits}", "start")
        return self.replace(min=fewest, start=start)

    def next_size(self, size: int, most: int, improved: bool, rng: Rng) -> int:
        assert self.min is not None
        if self.rule == "random":
            grows = draw_unit(rng) < 0.5
        else:
            grows = self.rule == "grow" or (self.rule == "adaptive" and not improved)
        if grows:
            return min(max(round(size * (1 + self.change)), size + 1), most)
        return max(min(round(size / (1 + self.change)), size - 1), self.min)

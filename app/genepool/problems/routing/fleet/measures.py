"""The measures of a load, such as weight and volume, which every amount must agree on."""

from genepool.engine.arrays import Floats
from genepool.engine.core.parts import FieldError
from genepool.problems.routing.fleet.definition import Amount
from genepool.problems.routing.fleet.search.layout import MAX_MEASURES
from genepool.problems.routing.fleet.source import Source
from genepool.spelling import suggest


class Measures:
    """They are those of the vehicles' capacities, or if none has any, of the stops' amounts."""

    def __init__(self, source: Source) -> None:
        stated = [each.capacity for each in source.vehicles if each.capacity is not None] or [
            *(amount for stop in source.stops for amount in (stop.delivery, stop.pickup) if amount),
            *(shipment.amount for shipment in source.shipments if shipment.amount),
        ]
        first = stated[0] if stated else 0.0
        self.names: list[str] = []
        if isinstance(first, dict):
            named = (each for each in stated if isinstance(each, dict))
            self.names = list(dict.fromkeys(name for each in named for name in each))
        self.is_list = isinstance(first, list)
        self.count = len(self.names) or (len(first) if isinstance(first, list) else 1)
        if self.count > MAX_MEASURES:
            raise FieldError(f"A load has at most {MAX_MEASURES} measures", "vehicles")

    def numbers(self, amount: Amount | None, unstated: float = 0.0) -> list[float]:
        """Return a number for each of `MAX_MEASURES`."""
        if amount is None or (amount == 0 and not unstated):
            numbers = []
        elif isinstance(amount, dict) and self.names:
            for name in amount.keys() - self.names:
                hint = suggest(name, self.names)
                raise FieldError(f"No vehicle's capacity has the measure {name!r}. {hint}")
            numbers = [amount.get(name, unstated) for name in self.names]
        elif isinstance(amount, dict):
            raise FieldError("This names its measures, so the capacities must too")
        else:
            numbers = amount if isinstance(amount, list) else [amount]
            if len(numbers) != self.count:
                expected = f"{self.count}, one for each measure of the capacities"
                raise FieldError(f"This has {len(numbers)} numbers, and needs {expected}")
        return numbers + [unstated] * (MAX_MEASURES - len(numbers))

    def shown(self, load: Floats) -> Amount:
        """Return a load in the shape that the user gave them."""
        numbers = [float(f"{each:.12g}") for each in load[: self.count].clip(0)]
        if self.names:
            return dict(zip(self.names, numbers, strict=True))
        return numbers if self.is_list else numbers[0]

"""What queries cost, in whole millionths of a dollar so that sums are exact."""

from crucible_core.events.values import Options
from crucible_core.spec.schema import Policy

MICROS = 10**6
_QUERIES_PRICED = 1000


def cost(queries: int, options: Options) -> int:
    """Rounded up."""
    return -(-queries * round(options.price * MICROS) // _QUERIES_PRICED)


def most_queries(options: Options, policy: Policy) -> int | None:
    """All that the ceiling pays for; None where they are free."""
    ceiling = policy.ceiling if options.ceiling is None else options.ceiling
    price = round(options.price * MICROS)
    return round(ceiling * MICROS) * _QUERIES_PRICED // price if price else None

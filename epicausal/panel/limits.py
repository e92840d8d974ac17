"""How large an input may be. Each limit is checked before the memory is asked for."""

from epicausal.errors import EpicausalError

MAX_FILE_BYTES = 2_000_000_000
MAX_PERIODS = 200_000
MAX_VALUES = 250_000_000
FIRST_YEAR, LAST_YEAR = 1700, 2200


def check_size(source: str, regions: int, periods: int, variables: int) -> None:
    """Refuse a grid that is past the limits."""
    if periods > MAX_PERIODS or regions * periods * max(variables, 1) > MAX_VALUES:
        raise EpicausalError(
            f"{source} would make a panel of {regions:,} regions, {periods:,} periods and {variables:,} columns. "
            f"The limits are {MAX_PERIODS:,} periods and {MAX_VALUES:,} values. Check the region and time columns "
            "for stray values, or keep fewer rows or columns."
        )

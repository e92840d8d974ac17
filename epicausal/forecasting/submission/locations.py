"""The codes by which the United States' forecast hubs know their locations."""

from collections.abc import Iterable
from functools import cache

NATION = "US"
_CODES = (
    "AL01 AK02 AZ04 AR05 CA06 CO08 CT09 DE10 DC11 FL12 GA13 HI15 ID16 IL17 IN18 IA19 KS20 KY21 LA22 ME23 MD24 MA25 "
    "MI26 MN27 MS28 MO29 MT30 NE31 NV32 NH33 NJ34 NM35 NY36 NC37 ND38 OH39 OK40 OR41 PA42 RI44 SC45 SD46 TN47 TX48 "
    "UT49 VT50 VA51 WA53 WV54 WI55 WY56 PR72"
)
BY_LETTERS = {each[:2]: each[2:] for each in _CODES.split()}
STATES = frozenset(BY_LETTERS.values()) - {"72"}
_TERRITORIES = {"AS": "60", "GU": "66", "MP": "69", "VI": "78"}  # part of the nation, but no location of the hubs


@cache
def _known() -> dict[str, str | None]:
    import pycountry

    known: dict[str, str | None] = dict.fromkeys(("us", "usa", "united states"), NATION)
    for letters, code in (BY_LETTERS | _TERRITORIES).items():
        name = pycountry.subdivisions.get(code=f"US-{letters}").name
        spellings = (letters, f"US-{letters}", code, code.lstrip("0"), name, name.removesuffix(", U.S."))
        known |= dict.fromkeys((each.lower() for each in spellings), None if letters in _TERRITORIES else code)
    return known


def codes(regions: Iterable[str]) -> dict[str, str]:
    """Each region's FIPS code, from its name, letters or number. Territories that the hubs lack are left out.

    Unless all regions are of the United States, every name stays as it is: DE is Germany as well as Delaware.
    """
    names = list(regions)
    known = _known()
    if not all(name.lower() in known for name in names):
        return {name: name for name in names}
    return {name: code for name in names if (code := known[name.lower()])}

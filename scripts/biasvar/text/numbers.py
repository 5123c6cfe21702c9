"""Numbers as text, with real minus signs and powers."""

import math
from typing import SupportsFloat

ROUNDING = 1e-12  # of a value: a standard error that only arithmetic has left
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def superscript(number: int) -> str:
    return str(number).translate(_SUPERSCRIPTS)


def typeset(text: str) -> str:
    """From Python's `-1.5e-07`."""
    mantissa, _, exponent = text.partition("e")
    mantissa = mantissa.rstrip(".").replace("-", "−")
    if not exponent:
        return mantissa
    power = f"10{superscript(int(exponent))}"
    return power if mantissa == "1" else f"{mantissa}×{power}"


def rounded(value: float, digits: int) -> float:
    """To so many significant digits."""
    return float(f"{value:.{digits}g}")


def number(value: float) -> str:
    """A setting, such as N or a bound."""
    if value == int(value) and abs(value) < 1e7:
        return typeset(f"{int(value):,}")
    return typeset(f"{value:g}")


def setting(value: object) -> str:
    """The value of a key or a parameter, of any type."""
    if (type(value) is int or type(value) is float) and math.isfinite(value):
        return number(value)
    return str(value)


def significant(measured: SupportsFloat, digits: int = 3) -> str:
    value = float(measured)
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if 10**digits <= abs(value) < 1e6:
        return typeset(f"{value:.0f}")
    return typeset(f"{value:#.{digits}g}") if value else "0"


def with_error(value: float, se: float, digits: int = 2) -> str:
    """Rounded where the standard error has 1 or 2 `digits`, but to at most 5 or 7 digits."""
    if not (math.isfinite(value) and math.isfinite(se) and se > ROUNDING * abs(value)):
        return significant(value, 4)
    size = math.floor(math.log10(max(abs(value), se)))
    decimals = min(digits - 1 - math.floor(math.log10(se)), 2 * digits + 2 - size)
    se = max(se, 10.0**-decimals)  # or it would read as zero, and the value as exact
    if -4 <= size < 6:
        return typeset(f"{value:z.{max(decimals, 0)}f} ± {se:.{max(decimals, 0)}f}")
    unit, decimals = 10.0**size, decimals + size
    return typeset(f"({value / unit:z.{decimals}f} ± {se / unit:.{decimals}f})e{size}")

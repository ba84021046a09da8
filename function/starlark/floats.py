"""A float's text, as Go writes it. Starlark, YAML, JSON and TOML each choose among these."""

import math
from decimal import Decimal


def float_text(number: float, form: str = ".6g") -> str:
    """In one of Python's formats, with Go's names for what is not finite. The default is `str`."""
    if math.isfinite(number):
        return format(number, form)
    return "NaN" if math.isnan(number) else "+Inf" if number > 0 else "-Inf"


def shortest(number: float, low: float = 1e-4, high: float = 1e6) -> str:
    """The fewest digits that read back the same. The defaults give Go's `%g`.

    It has an exponent unless it is zero, or its size is at least `low` and less than `high`.
    """
    if not math.isfinite(number):
        return float_text(number)
    text = repr(number).removesuffix(".0")
    if not number or low <= abs(number) < high:
        return format(Decimal(text), "f") if "e" in text else text
    if "e" in text:
        return text
    digits = text.lstrip("-").replace(".", "").strip("0")
    mantissa = f"{digits[0]}.{digits[1:]}".rstrip(".")
    return f"{'-' * (number < 0)}{mantissa}e{Decimal(text).adjusted():+03}"

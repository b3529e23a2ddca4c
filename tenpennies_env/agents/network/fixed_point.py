"""Features as bytes, a quarter the size of floats."""

from tenpennies_env.core.runtime.compiling import inlined

# This many steps make 1.0.
ONE = 32


@inlined
def fixed(value: float) -> int:
    return max(-127, min(127, int(value * ONE)))


@inlined
def flag(holds: bool) -> int:
    return ONE if holds else 0

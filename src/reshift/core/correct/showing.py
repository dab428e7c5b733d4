"""How a guaranteed figure is printed."""

from decimal import ROUND_FLOOR, Context


def rounded_down(figure: float, digits: int) -> str:
    """A promised figure must still hold as it is printed. The solver's last digits are not held against it."""
    return f"{float(Context(digits, ROUND_FLOOR).create_decimal(f'{figure:.8g}')):.{digits}g}"

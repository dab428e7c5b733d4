"""Methods and cells as a reader knows them."""

PARAMETERS = {"dirichlet": "Dirichlet α = {:g}", "tweak-one": "tweak-one {:g}", "healthy": "{:.0%} healthy"}


def method_name(name: str) -> str:
    if name in ("none", "matrix"):
        return name
    return name.upper().replace("-HARD", "-hard").replace("-SOFT", "-soft")


def cell_name(shift: str, parameter: float, size: int) -> str:
    kind = shift.removesuffix("-as-coded")
    return f"{PARAMETERS.get(kind, kind + ' {:g}').format(parameter)}{' as coded' * (kind != shift)}, N = {size}"

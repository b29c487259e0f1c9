"""Numbers as the papers print them."""

from collections.abc import Callable, Iterable

from afa.study.audit import rounded
from afa.study.results import Document


class Unavailable(str):
    """The reason why there is no figure, standing in its place."""


def decimal(value: float, places: int = 2) -> str:
    """Without the zero, as for any figure that cannot pass 1."""
    text = f"{rounded(value, places) + 0:.{places}f}"
    return text.replace("0.", ".", 1) if abs(value) < 1 else text


def decimals(values: Iterable[float]) -> str:
    return ", ".join(map(decimal, values))


def signed(value: float) -> str:
    return ("+" if rounded(value) > 0 else "") + decimal(value).replace("-", "−")


def small(value: float) -> str:
    """With at least one figure that is not zero."""
    return decimal(value, next((places for places in range(2, 9) if value >= 10**-places), 9))


def percent(share: float) -> str:
    return f"{rounded(100 * share, 0):.0f}%"


def p_value(p: float) -> str:
    return ("p < .001" if p < 0.001 else f"p = {decimal(p, 3)}").replace(" ", "\N{NO-BREAK SPACE}")


def test(found: Document, symbol: str) -> str:
    df = ", ".join(f"{value:.0f}" for value in found["df"])
    statistic = "∞" if found["statistic"] is None else f"{found['statistic']:.1f}"
    return f"{symbol}({df}) = {statistic}, {p_value(found['p'])}"


def reason(found: Document, key: str) -> Unavailable:
    return Unavailable(found.get(f"{key}_unavailable") or found["unavailable"])


def figure(found: Document, key: str, show: Callable[[float], str] = decimal) -> str:
    """A figure with its interval, or the reason why there is none."""
    if found.get(key) is None:
        return reason(found, key)
    bounds = found.get(f"{key}_interval")
    return show(found[key]) + (f" [{show(bounds[0])}, {show(bounds[1])}]" if bounds else "")


def brief(score: Document) -> str:
    """A kappa and its accuracy for a table's cell, or counts if there are too few for a kappa."""
    if score["kappa"] is not None:
        return f"{figure(score, 'kappa')}, {percent(score['accuracy'])}"
    return f"{round(score['accuracy'] * score['n'])} of {score['n']} right" if score["n"] else "none"

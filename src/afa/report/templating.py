"""How every page is filled in."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def page_environment() -> Environment:
    """It escapes every value, so that a user's names stay text."""
    loader = PackageLoader("afa.report", "templates")
    return Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )

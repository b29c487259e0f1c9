"""Where the workflows and their profiles are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# Inside the package when it is installed from a wheel, and else the checkout.
HOME = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]


def profile_folder(name: str) -> str:
    """One of ours, a folder, or a name that Snakemake looks up itself."""
    found = (path.resolve() for path in (HOME / "profiles" / name, Path(name)) if path.is_dir())
    return str(next(found, name))

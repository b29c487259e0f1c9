"""The settings as a JSON schema, for editors. `make schema` writes it to config/config.schema.json."""

from typing import Any

from afa.formats.documents import json_text
from afa.study.settings import Settings


def schema() -> dict[str, Any]:
    """Nothing is required in it, since a file need only name what it changes."""
    document = Settings.model_json_schema()
    for section in (document, *document["$defs"].values()):
        section.pop("required", None)
    return document


if __name__ == "__main__":
    print(json_text(schema()), end="")

"""Fills the manual's page of commands from their own help."""

from typer.main import get_command

from afa.cli.main import app


def on_page_markdown(markdown: str, **_: object) -> str:
    sections = []
    for name, command in get_command(app).commands.items() if "<!-- commands -->" in markdown else ():
        rows = (
            f"| `{own.opts[0] if own.opts[0].startswith('-') else own.name.upper()}` | {own.help or ''} |\n"
            for own in command.params
        )
        table = "| Argument | Meaning |\n|---|---|\n" + "".join(rows) if command.params else ""
        sections.append(f"## afa {name}\n\n{command.help}\n\n{table}")
    return markdown.replace("<!-- commands -->", "\n".join(sections))

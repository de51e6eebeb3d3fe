"""MkDocs calls this, to put each command's help in the reference."""

from streetdiff.cli.commands import COMMANDS
from streetdiff.cli.parsing import command_help


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != "reference/commands.md":
        return markdown
    helps = (f"## {name}\n\n```text\n{command_help(one)}```" for name, one in COMMANDS.items())
    return "\n\n".join([markdown, *helps])

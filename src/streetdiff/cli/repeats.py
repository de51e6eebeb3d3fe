"""One rule for an option given twice: it takes every value, or it is refused."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup, TyperOption

from streetdiff.errors import InputError


class OnceEach(TyperGroup):
    """Refuses a second value for an option that takes one, where the parser would keep the last."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command is not None:
            lenient = command.context_class(command, parent=ctx, resilient_parsing=True)
            _, _, given = command.make_parser(lenient).parse_args(list(arguments))
            for option, times in Counter(given).items():
                is_single = isinstance(option, TyperOption) and not option.multiple
                if times > 1 and is_single and not getattr(option, "is_flag", False):
                    raise InputError(_account_of(max(option.opts, key=len)))
        return name, command, arguments


def _account_of(flag: str) -> str:
    remedy = "Join the conditions with AND." if flag.endswith("where") else "Keep one."
    return f"{flag} is given more than once, and takes one value. {remedy}"

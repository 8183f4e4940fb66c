"""The rule that an option given twice never loses a value in silence."""

from typing import Any

from typer.core import TyperCommand

from ibc_build.cli.common import running
from ibc_build.util.errors import InputError


class Command(TyperCommand):
    """A command that refuses a repeat of any option that takes only one value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            takes_one = not (option.multiple or getattr(option, "is_flag", False))
            if takes_one and given.count(option) > 1:
                with running(bool(values.get("as_json"))):
                    raise InputError(f"{option.opts[0]} takes one value. Give it only once.")
        return super().parse_args(ctx, args)

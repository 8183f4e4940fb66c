"""Write docs/reference.md from the commands and the settings themselves.

python tools/reference.py
"""

import inspect
from enum import EnumType
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from typer.main import get_command

from ibc_build import Study
from ibc_build.cli import STEPS, app

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
OPENING = """\
# Reference

To look up an option or a [setting](#settings), search this page. [Commands](commands.md) leads to
the pages that explain them. tools/reference.py writes this one from the code.
"""


def reference() -> str:
    commands, parts = get_command(app).commands, [OPENING]
    for step, functions in STEPS.items():
        parts.append(f"## {step}\n")
        parts += [describe(commands[each.__name__.replace("_", "-")], each) for each in functions]
    with TemporaryDirectory() as folder:
        (study := Study(folder)).create()
        settings = study.toml.read_text()
    parts.append(
        f"## Settings\n\nThis is the study.toml of a new study.\n\n```toml\n{settings}```\n"
    )
    return "\n".join(parts)


def describe(command, function) -> str:
    summary, _, example = inspect.cleandoc(command.help).partition("Example: ")
    declared = inspect.signature(function).parameters
    rows = "".join(
        row(each, get_args(declared[each.name].annotation)[0])
        for each in command.params
        if not each.hidden
    )
    table = f"| Argument or option | Default | Meaning |\n|---|---|---|\n{rows}"
    return f"### {command.name}\n\n{summary}```sh\n{example}\n```\n\n{table}"


def row(parameter, annotation) -> str:
    is_option = parameter.param_type_name == "option"
    names = [*parameter.opts, *parameter.secondary_opts] if is_option else [parameter.name.upper()]
    given = parameter.default is not None and parameter.default is not False
    default = "required" if parameter.required else f"`{parameter.default}`" if given else ""
    enums = (each for each in (annotation, *get_args(annotation)) if isinstance(each, EnumType))
    choices = ", ".join(f"`{each}`" for each in next(enums, ()))
    meaning = " ".join(filter(None, [parameter.help, choices and f"One of {choices}."]))
    return f"| {', '.join(f'`{name}`' for name in names)} | {default} | {meaning} |\n"


if __name__ == "__main__":
    PAGE.write_text(reference())

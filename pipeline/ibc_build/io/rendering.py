"""Filling in the templates."""

import html
import json
import shlex
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from ibc_build.io.files import bundled
from ibc_build.io.spreadsheets import FORMULA_STARTS


def inert(text: str) -> str:
    """HTML that shows `text` exactly, and that neither Liquid nor a spreadsheet will run.

    >>> inert("=1 <b>& {{ left }}")
    '&#61;1 &lt;b&gt;&amp; &#123;&#123; left &#125;&#125;'
    """
    text = html.escape(text, quote=False).replace("{", "&#123;").replace("}", "&#125;")
    return f"&#{ord(text[0])};{text[1:]}" if text.startswith(FORMULA_STARTS) else text


def render(template: str, **values: object) -> str:
    """Fill in a template. If its name ends in .html.j2, every value is HTML-escaped."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(bundled("templates", "")),
        autoescape=select_autoescape(["html.j2"]),
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "inert": lambda text: inert(text).replace('"', "&quot;"),
        "toml": lambda value: json.dumps(value, ensure_ascii=False),
        "shell": shlex.quote,
        "repr": repr,
        "thousands": "{:,}".format,
        "money": "{:,.2f}".format,
        "percent": lambda share: "unknown" if share is None else f"{share:.1%}",
    }
    return environment

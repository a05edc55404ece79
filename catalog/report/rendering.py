"""Filling in the pages' templates. Every value is escaped."""

import functools
import math
from pathlib import Path
from typing import Any

import jinja2

from agndb.report.wording import typeset


def write_page(path: Path, template: str, **values: Any) -> None:
    path.write_text(_environment().get_template(template).render(values), encoding="utf-8")


def number(value: Any, digits: int | None = None) -> str:
    """With `digits` decimals or, by default, four significant ones; a dash for what is missing."""
    if value is None or not math.isfinite(value):
        return "–"
    if digits is None and abs(value) >= 1e3:
        digits = 0
    return format(value, ".4g" if digits is None else f",.{digits}f").replace("-", "−")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("pages")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"number": number, "typeset": typeset}
    return environment

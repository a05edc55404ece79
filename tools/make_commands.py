"""Write `docs/commands.md` from the command line's help and the API's docstrings. `make docs` runs this."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import typer.main

import agndb
from agndb.cli import app

INTRODUCTION = """# Commands and Python API

Made by `make docs`. `agndb COMMAND --help` and `help(db.method)` describe each option.

`agndb [--db FILE] [--quiet] COMMAND` works on `FILE`, or else `$AGNDB_DB`, or else `agndb.duckdb`.
Results go to standard output, and progress to standard error. A refusal names the cause and the remedy,
and has a non-zero exit status; in Python it is an `agndb.AgndbError`.

| Command | Does | Options |
|---|---|---|"""
API_INTRODUCTION = """
## Python

`db = agndb.open(path)` holds no lock, so there is nothing to close. Tables come back as Polars frames.

| Method | Does |
|---|---|"""


def command_rows(group, words: tuple[str, ...]) -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_rows(command, (*words, name))
            continue
        options = [max(each.opts, key=len) for each in command.params if each.opts[0].startswith("-")]
        arguments = [
            each.name.upper() if each.required else f"[{each.name.upper()}]"
            for each in command.params
            if not each.opts[0].startswith("-")
        ]
        usage, listed = " ".join([*words, name, *arguments]), " ".join(f"`{each}`" for each in options)
        yield f"| `{usage}` | {summary(command.help)} | {listed} |"


def method_rows() -> Iterator[str]:
    for name, method in inspect.getmembers(agndb.Database, inspect.isfunction):
        if not name.startswith("_"):
            parameters = ", ".join(list(inspect.signature(method).parameters)[1:])
            yield f"| `{name}({parameters})` | {summary(inspect.getdoc(method))} |"


def summary(text: str) -> str:
    return " ".join(text.partition("\n\n")[0].split())


def page() -> str:
    return "\n".join(
        [INTRODUCTION, *command_rows(typer.main.get_command(app), ()), API_INTRODUCTION, *method_rows(), ""]
    )


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/commands.md").write_text(page(), encoding="utf-8")

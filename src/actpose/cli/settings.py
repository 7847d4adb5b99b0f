"""`actpose settings`."""

import click
import msgspec.inspect

from actpose.cli import options
from actpose.settings import Declaration, Settings, declarations


@click.command()
@click.option("--markdown", is_flag=True, help="As a table for the manual.")
@options.settings
def command(markdown: bool, settings: Settings) -> None:
    """List every setting with its value, as YAML that --config reads."""
    click.echo(as_markdown(settings) if markdown else as_yaml(settings))


def as_yaml(settings: Settings) -> str:
    lines = []
    for setting in declarations():
        group, name = setting.key.split(".")
        if f"{group}:" not in lines:
            lines.append(f"{group}:")
        allowed = f" ({allowed})" if (allowed := _allowed(setting)) else ""
        lines += [f"  # {setting.description}{allowed}", f"  {name}: {_value(settings, setting)}"]
    return "\n".join(lines)


def as_markdown(settings: Settings) -> str:
    rows = [
        f"| `{one.key}` | `{_value(settings, one)}` | {_allowed(one)} | {one.description} |" for one in declarations()
    ]
    return "\n".join(["| Setting | Default | Allowed | Meaning |", "|---|---|---|---|", *rows])


def _value(settings: Settings, setting: Declaration) -> str:
    return msgspec.json.encode(setting.value_in(settings)).decode()


def _allowed(setting: Declaration) -> str:
    kind = setting.type
    if isinstance(kind, msgspec.inspect.LiteralType):
        return ", ".join(map(str, kind.values))
    if isinstance(kind, msgspec.inspect.IntType | msgspec.inspect.FloatType) and kind.ge is not None:
        return f"{kind.ge:g} or more" if kind.le is None else f"{kind.ge:g} to {kind.le:g}"
    return ""

"""`--explain` as a table."""

import textwrap

import msgspec

from ctxmode.printing import printable
from ctxmode.protocol.answer import Weighing

WIDTH = 100


def explanation_table(weighings: object) -> str:
    lines = [f"{'score':>6} {'tokens':>6}  {'source':<10}  candidate"]
    indent = " " * lines[0].index("candidate")
    for each in msgspec.convert(weighings, list[Weighing]):
        name = printable(f"{each.path}:{each.line + 1} {each.symbol or ''}".rstrip())
        signals = " ".join(f"{signal}={value:g}" for signal, value in each.signals.items())
        lines += [
            f"{each.score:6.3f} {each.tokens:6}  {each.source:<10}  {name}",
            indent + each.outcome,
        ]
        lines += textwrap.wrap(signals, WIDTH, initial_indent=indent, subsequent_indent=indent)
    return "\n".join(lines)

"""`workspace/symbol`, from the index and the unsaved buffers."""

import re

from lsprotocol.types import SymbolKind

from ctxmode.context.symbol_search import FoundSymbol
from ctxmode.protocol.positions import Encoding, width_of
from ctxmode.protocol.request import Position, Range
from ctxmode_index.syntax.outline import Kind

KINDS: dict[Kind, SymbolKind] = {
    "function": SymbolKind.Function,
    "method": SymbolKind.Method,
    "macro": SymbolKind.Function,
    "class": SymbolKind.Class,
    "interface": SymbolKind.Interface,
    "struct": SymbolKind.Struct,
    "enum": SymbolKind.Enum,
    "trait": SymbolKind.Interface,
    "impl": SymbolKind.Object,
    "module": SymbolKind.Module,
    "type": SymbolKind.TypeParameter,
    "variable": SymbolKind.Variable,
    "field": SymbolKind.Field,
    "heading": SymbolKind.String,
}


def symbol_information(encoding: Encoding, symbols: list[FoundSymbol]) -> list[object]:
    return [_information(found, encoding) for found in symbols]


def _information(found: FoundSymbol, encoding: Encoding) -> object:
    symbol = found.symbol
    named = re.search(rf"(?<!\w){re.escape(symbol.name)}(?!\w)", found.line)
    start, end = (
        Position(symbol.head, width_of(found.line[:column], encoding))
        for column in (named.span() if named else (0, 0))
    )
    return {
        "name": symbol.name,
        "kind": KINDS[symbol.kind],
        "containerName": symbol.qualified_name.removesuffix(symbol.name).removesuffix("."),
        "location": {"uri": found.uri, "range": Range(start, end)},
    }

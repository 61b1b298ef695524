"""Lua."""

from ctxmode_index.languages.quoting import Quoted
from ctxmode_index.languages.record import Language, Notation

LUA = Language(
    "lua",
    files=".lua",
    aliases="luajit",
    grammar="tree_sitter_lua:language",
    queries="lua",
    blocks="block",
    notation=Notation(
        "--",
        ("--[[", "]]"),
        header_end="",
        block_end=" end",
        block_words=(r"\b(?:function|if|do)\b", r"\bend\b"),
    ),
    quoted=(Quoted(r"(?:--)?\[(?P<level>=*+)\[.*?\](?P=level)\]"),),
    types_are_tables=True,
    mixin=r"=\s*(?:setmetatable\(\s*\{\s*\},\s*(?:\{\s*__index\s*=\s*)?|(?=[\w.]+:extend\b))([\w.]+)",
)

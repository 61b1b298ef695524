"""Lets the shell and MCP ask a ctxmode that is running already."""

"""MCP on stdio. Tools run on threads, so the handshake waits for nothing but the SDK."""

import asyncio
import logging
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ctxmode import __version__
from ctxmode.mcp.descriptions import INSTRUCTIONS
from ctxmode.mcp.tools import Tools
from ctxmode_index.errors import ShownError

log = logging.getLogger(__name__)

_Context = ServerRequestContext[Any]


async def serve(directory: Path | None) -> None:
    """Serves until the client closes standard input."""
    async with stdio_server() as (reader, writer):  # a stray write to stdout now goes to stderr
        tools = Tools(directory)
        warming_up = asyncio.create_task(asyncio.to_thread(tools.warm_up))

        async def list_tools(_: _Context, __: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=tools.listing)

        async def call_tool(
            _: _Context, params: types.CallToolRequestParams
        ) -> types.CallToolResult:
            is_over = threading.Event()
            try:
                return await asyncio.to_thread(_call, tools, params, time.monotonic(), is_over)
            finally:
                is_over.set()  # which, if the agent has cancelled, stops the thread's work

        server = Server(
            "ctxmode",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        try:
            await server.run(reader, writer, server.create_initialization_options())
        finally:
            await warming_up
            tools.close()


def _call(
    tools: Tools, params: types.CallToolRequestParams, asked_at: float, is_over: threading.Event
) -> types.CallToolResult:
    """A failure is a result, which the agent reads and can act on."""

    def stop_if_over(_: object) -> None:
        if is_over.is_set():
            raise CancelledError

    texts, is_error = [], True
    try:
        texts, is_error = (
            tools.call(params.name, params.arguments or {}, asked_at, stop_if_over),
            False,
        )
    except (ShownError, CancelledError) as error:
        texts = [str(error)]
    except BaseException as error:  # a panic in a Rust library is no Exception
        log.exception("a tool failed")
        texts = [f"ctxmode failed: {type(error).__name__}: {error}"]
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text) for text in texts], is_error=is_error
    )

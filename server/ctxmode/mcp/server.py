"""MCP on stdio. The engine is imported and run on a thread, which the handshake does not await."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ctxmode import __version__
from ctxmode.mcp.descriptions import INSTRUCTIONS
from ctxmode_index.errors import OperationError, UsageError

if TYPE_CHECKING:
    from ctxmode.mcp.tools import Tools

log = logging.getLogger(__name__)

Context = ServerRequestContext[Any]


async def serve(directory: Path | None) -> None:
    """Until the client closes standard input."""
    async with stdio_server() as (reader, writer):  # a stray write to stdout now goes to stderr
        with ThreadPoolExecutor(1, "engine") as thread:
            loop = asyncio.get_running_loop()
            opening = loop.run_in_executor(thread, _open, directory)

            async def list_tools(_: Context, __: object) -> types.ListToolsResult:
                return types.ListToolsResult(tools=(await asyncio.shield(opening)).listing)

            async def call_tool(
                _: Context, params: types.CallToolRequestParams
            ) -> types.CallToolResult:
                asked_at = time.monotonic()
                tools = await asyncio.shield(opening)
                return await loop.run_in_executor(thread, _call, tools, params, asked_at)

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
                await loop.run_in_executor(thread, (await opening).close)


def _open(directory: Path | None) -> "Tools":
    from ctxmode.mcp.tools import Tools

    return Tools(directory)


def _call(
    tools: "Tools", params: types.CallToolRequestParams, asked_at: float
) -> types.CallToolResult:
    """A failure is a result, which the agent reads and can act on."""
    texts, is_error = [], True
    try:
        texts, is_error = tools.call(params.name, params.arguments or {}, asked_at), False
    except (UsageError, OperationError) as error:
        texts = [str(error)]
    except BaseException as error:  # a panic in a Rust library is no Exception
        log.exception("a tool failed")
        texts = [f"ctxmode failed: {type(error).__name__}: {error}"]
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text) for text in texts], is_error=is_error
    )

"""The tools: what each is called, and what it asks of the engine."""

import time
from pathlib import Path
from typing import Any

import msgspec
from mcp.types import Tool, ToolAnnotations

from ctxmode.conversation import requests
from ctxmode.engine import conversation_requests
from ctxmode.engine.engine import Engine
from ctxmode.engine.roots import workspace_around
from ctxmode.mcp import descriptions
from ctxmode.mcp.arguments import Arguments, request_from
from ctxmode.mcp.schemas import schema_of
from ctxmode.printing import printable
from ctxmode.protocol.answer import Answer
from ctxmode.protocol.request import Request
from ctxmode.protocol.validation import one_of
from ctxmode_index.errors import UsageError

INDEX_WAIT_SECONDS = 5.0
ASSEMBLE_CONTEXT = "assemble_context"
MEMORY_TOOLS = {
    "remember": ("context/remember", requests.Remember, descriptions.REMEMBER),
    "forget": ("context/forget", requests.Forget, descriptions.FORGET),
    "list_facts": ("context/facts", requests.ListFacts, descriptions.LIST_FACTS),
    "record_message": ("context/record", requests.Record, descriptions.RECORD_MESSAGE),
    "switch_task": ("context/switchTask", requests.SwitchTask, descriptions.SWITCH_TASK),
}
READ_ONLY = {ASSEMBLE_CONTEXT, "list_facts"}


class Tools:
    def __init__(self, directory: Path | None) -> None:
        self.listing = _listing()
        self._root = root = workspace_around(directory or Path())
        self._engine = Engine(watch=True)
        self._engine.encoding = "utf-32"
        self._refusal: str | None = None
        try:
            self._engine.add_folder(root.as_uri())
            self._engine.prepare()
        except UsageError as refusal:  # some clients start their servers in the home folder
            self._refusal = f"{refusal} The user can configure it as `ctxmode mcp -C FOLDER`."

    def call(self, name: str, arguments: dict[str, Any], asked_at: float) -> list[str]:
        if self._refusal:
            raise UsageError(self._refusal)
        if name == ASSEMBLE_CONTEXT:
            return self._assemble(request_from(arguments, self._root), asked_at)
        if name not in MEMORY_TOOLS:
            advice = one_of(name, [tool.name for tool in self.listing])
            raise UsageError(f"There is no tool `{name}`. {advice}")
        result = conversation_requests.answer(self._engine, MEMORY_TOOLS[name][0], arguments)
        return [msgspec.json.encode(result).decode()]

    def close(self) -> None:
        self._engine.shut_down()

    def _assemble(self, request: Request, asked_at: float) -> list[str]:
        """The context, and apart from it whatever the agent must know about it."""
        # An agent asks right after it has written a file, sooner than any watcher can tell.
        is_current = self._engine.catch_up(asked_at + INDEX_WAIT_SECONDS - time.monotonic())
        answer = self._engine.assemble(request)
        notes = [
            printable(f"{omission.path} was not read: it is {omission.reason}.")
            for omission in answer.omitted
            if omission.reason.startswith("excluded")
        ]
        if not (is_current and answer.index.complete):
            status = self._engine.status()
            cause = "; ".join(status.problems if status.failed else ()) or (
                f"indexing is under way ({status.files:,} files done, {status.waiting:,} to go). "
                "Ask again shortly"
            )
            notes.append(f"This answer is partial: {cause}.")
        if not answer.text and not notes:
            notes.append(_why_empty(request, answer))
        return [text for text in (answer.text, "\n".join(notes)) if text]


def _why_empty(request: Request, answer: Answer) -> str:
    if answer.omitted:
        return "Nothing fits. Give a larger `budget`."
    if request.mode == "reset":
        return "Mode `reset` reads only a selection. Give `path`, `line` and `endLine`."
    return "Nothing was found. Give a `query` or a `path`, other words, or a wider scope."


def _listing() -> list[Tool]:
    context = schema_of(Arguments, descriptions.CONTEXT_ARGUMENTS)
    tools = {ASSEMBLE_CONTEXT: (descriptions.ASSEMBLE_CONTEXT, context)} | {
        name: (description, schema_of(kind, descriptions.MEMORY_ARGUMENTS))
        for name, (_, kind, description) in MEMORY_TOOLS.items()
    }
    return [
        Tool(
            name=name,
            description=description,
            input_schema=schema,
            annotations=ToolAnnotations(
                read_only_hint=name in READ_ONLY,
                destructive_hint=name == "forget",
                open_world_hint=False,
            ),
        )
        for name, (description, schema) in tools.items()
    ]

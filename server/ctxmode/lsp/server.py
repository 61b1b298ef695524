"""The language server: each LSP message, passed on to the engine in the order that it came."""

import logging
import threading
from functools import partial
from pathlib import Path
from typing import BinaryIO, get_args

from lsprotocol import types
from pygls import io_
from pygls.exceptions import JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.server import JsonRPCServer

from ctxmode import __version__
from ctxmode.engine import conversation_requests
from ctxmode.engine.engine import Engine
from ctxmode.engine.positions import Encoding
from ctxmode.lsp import asking, messages, showing
from ctxmode.lsp.client_watch import end_with
from ctxmode.lsp.progress import IndexingProgress
from ctxmode.lsp.symbols import workspace_symbols
from ctxmode.lsp.transport import Handler, Json, PlainProtocol, Rest, answering, plain_converter
from ctxmode.printing import printable
from ctxmode.protocol.request import parse_request
from ctxmode.protocol.validation import Params, parse, validate
from ctxmode_index.errors import UsageError

log = logging.getLogger(__name__)

MOST_WAITING_REQUESTS = 64
# Editors merge these from all their servers. Hover, completion and the like would compete.
GENERIC_FEATURES = {
    "codeActionProvider": {"codeActionKinds": [showing.KIND]},
    "executeCommandProvider": {"commands": [showing.COMMAND]},
    "workspaceSymbolProvider": True,
}


class Server:
    def __init__(self) -> None:
        self._rpc = JsonRPCServer(PlainProtocol, plain_converter, MOST_WAITING_REQUESTS)
        self._engine = Engine(watch=True, on_update=self._report_progress)
        self._viewer = showing.Viewer(self._rpc.protocol, self._engine)
        self._progress: IndexingProgress | None = None
        self._start: messages.Initialize | None = None
        self._is_shut_down = False
        self._exited = threading.Event()

        self._rpc.feature(types.INITIALIZE)(answering(self._initialize))
        self._rpc.feature(types.EXIT)(lambda _: self._exited.set())
        self._route(types.INITIALIZED, self._initialized)
        self._route(types.SHUTDOWN, self._shutdown)
        self._route(types.TEXT_DOCUMENT_DID_OPEN, self._did_open)
        self._route(types.TEXT_DOCUMENT_DID_CHANGE, self._did_change)
        self._route(types.TEXT_DOCUMENT_DID_SAVE, self._did_save)
        self._route(types.TEXT_DOCUMENT_DID_CLOSE, self._did_close)
        self._route(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._did_change_folders)
        self._route(types.TEXT_DOCUMENT_CODE_ACTION, showing.code_actions)
        self._route(types.WORKSPACE_EXECUTE_COMMAND, self._viewer.execute)
        self._route(types.WORKSPACE_SYMBOL, partial(workspace_symbols, self._engine))
        self._route("context/assemble", lambda params: self._engine.assemble(parse_request(params)))
        self._route("context/status", self._status, may_wait=True)
        self._route("context/scopes", self._scopes)
        for method in conversation_requests.METHODS:
            self._route(method, partial(conversation_requests.answer, self._engine, method))
        assert isinstance(self._rpc.protocol, PlainProtocol)
        self._rpc.protocol.lengthy["context/ask"] = self._ask

    def run(self, reader: BinaryIO, writer: BinaryIO) -> int:
        """Serve until the client exits or vanishes, and give the exit code that LSP asks for."""
        self._rpc.protocol.set_writer(io_.StdoutWriter(writer))
        try:
            assert isinstance(self._rpc.protocol, PlainProtocol)
            self._rpc.protocol.read_from(reader, until=self._exited)
        finally:
            self._viewer.close()
            self._engine.shut_down()
        return 0 if self._is_shut_down else 1

    def _route(self, method: str, handler: Handler, *, may_wait: bool = False) -> None:
        def while_running(params: Json) -> object:
            self._check_running()
            return handler(params)

        routed = answering(while_running)
        self._rpc.feature(method)(self._rpc.thread()(routed) if may_wait else routed)

    def _check_running(self) -> None:
        if not self._start:
            raise JsonRpcServerNotInitialized("Send `initialize` first.")
        if self._is_shut_down:
            raise JsonRpcInvalidRequest("The server has been shut down.")

    def _initialize(self, params: object) -> object:
        start = self._start = validate(params, messages.Initialize)
        general = start.capabilities.general
        offered = (general.position_encodings if general else None) or ()
        known: dict[str, Encoding] = {name: name for name in get_args(Encoding)}
        self._engine.encoding = next((known[name] for name in offered if name in known), "utf-16")
        root = start.root_uri or (start.root_path and Path(start.root_path).absolute().as_uri())
        self._add(start.workspace_folders or ((messages.WorkspaceFolder(root),) if root else ()))
        self._engine.prepare()
        if start.process_id:
            threading.Thread(target=end_with, args=[start.process_id], daemon=True).start()
        capabilities: dict[str, object] = {
            "positionEncoding": self._engine.encoding,
            "textDocumentSync": {
                "openClose": True,
                "change": types.TextDocumentSyncKind.Incremental,
                "save": {"includeText": False},
            },
            "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
        }
        if start.wants_generic_features:
            capabilities |= GENERIC_FEATURES
        return {
            "capabilities": capabilities,
            "serverInfo": {"name": "ctxmode", "version": __version__},
        }

    def _initialized(self, _: object) -> None:
        window = self._start.capabilities.window if self._start else None
        if window and window.work_done_progress:
            self._progress = IndexingProgress(self._rpc.protocol, self._engine.status)
            self._progress.update()

    def _shutdown(self, _: object) -> None:
        self._is_shut_down = True
        self._viewer.close()
        self._engine.shut_down()  # some editors kill the server as soon as this is answered

    def _did_open(self, params: object) -> None:
        document = validate(params, messages.DocumentEvent).text_document
        self._engine.open(document.uri, document.text, document.language_id)

    def _did_change(self, params: object) -> None:
        event = validate(params, messages.DocumentEvent)
        for change in event.content_changes:
            self._engine.edit(event.text_document.uri, change.range, change.text)

    def _did_save(self, params: object) -> None:
        self._engine.saved(validate(params, messages.DocumentEvent).text_document.uri)

    def _did_close(self, params: object) -> None:
        self._engine.close(validate(params, messages.DocumentEvent).text_document.uri)

    def _did_change_folders(self, params: object) -> None:
        event = validate(params, messages.FoldersEvent).event
        for folder in event.removed:
            self._engine.remove_folder(folder.uri)
        self._add(event.added)

    def _status(self, params: object) -> object:
        if validate(params, messages.StatusRequest).wait:
            self._engine.catch_up()
        return self._engine.status()

    def _scopes(self, params: object) -> object:
        parse(params or None, Params)  # Lua cannot tell {} from []
        return {"scopes": self._engine.scopes()}

    def _ask(self, params: Json) -> Rest:
        self._check_running()
        report = partial(self._rpc.protocol.notify, types.PROGRESS)
        return asking.begin_asking(self._engine, report, params)

    def _add(self, folders: tuple[messages.WorkspaceFolder, ...]) -> None:
        for folder in folders:
            try:
                self._engine.add_folder(folder.uri, folder.name)
            except UsageError as error:
                message = printable(f"ctxmode: {error}")
                warning = {"type": types.MessageType.Warning, "message": message}
                self._rpc.protocol.notify(types.WINDOW_SHOW_MESSAGE, warning)

    def _report_progress(self) -> None:
        if self._progress:
            self._progress.update()

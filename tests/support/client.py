"""A client of a service in this process, for tests that need speed or a look inside."""

from concurrent.futures import Future

import msgspec

from ctxmode.host.host import Host
from ctxmode.service.service import Service
from ctxmode.session.session import Session

PATIENCE_SECONDS = 120


class Client:
    """An editor's session, whose requests go through the real queue and table of methods."""

    def __init__(self, *, watch, on_update=lambda: None):
        self.host = Host(is_long_lived=watch, on_update=on_update)
        self.service = Service(self.host)
        self.session = session = Session(self.host, is_editor=True)
        session.set_encoding("utf-16")
        self.add_folder, self.remove_folder = session.add_folder, session.remove_folder
        self.open, self.edit, self.saved = session.open, session.edit, session.saved
        self.close, self.shut_down = session.close, self.service.close
        self.trace = self.host.trace

    def submit(self, method, params=None, **options) -> Future:
        return self.service.submit(self.session, method, msgspec.to_builtins(params), **options)

    def call(self, method, params=None, **options):
        return self.submit(method, params, **options).result(PATIENCE_SECONDS)

    def assemble(self, request):
        return self.call("context/assemble", request)

    def symbols(self, query):
        return self.call("symbols", {"query": query})

    def catch_up(self):
        self.call("context/status", {"wait": True})

    def status(self):
        return self.call("context/status")

    def conversation(self, name):
        return self.host.conversations.open(name, self.session.state.folders.current())

"""What the server offers to clients, with and without a plugin of their own."""

from support.editor import paths
from support.repository import Repository

GENERIC = {"codeActionProvider", "executeCommandProvider", "workspaceSymbolProvider"}


def test_named_scopes_are_listed_with_their_folders(shop, start, tmp_path):
    other = Repository(tmp_path / "other")
    other.commit({".ctxmode.toml": '[scopes.backend]\npaths = ["a.py"]\n', "a.py": "RATE = 1\n"})
    editor = start(shop.root, other.root)
    scopes = editor.request("context/scopes")["scopes"]
    assert scopes == [{"name": "backend", "folder": r.root.as_uri()} for r in (shop, other)]
    assert paths(editor.assemble("scoped", scope=scopes[1], query="RATE")) == {"a.py"}


def test_a_client_can_turn_the_generic_features_off(shop, start):
    editor = start(shop.root, options={"genericFeatures": False})
    assert not GENERIC & editor.capabilities.keys()

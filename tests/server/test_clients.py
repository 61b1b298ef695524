"""What the server offers to clients, with and without a plugin of their own."""

import pytest

from ctxmode.protocol.uris import path_of
from support.editor import ResponseError, paths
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


def actions(editor, start, end, **context):
    span = editor.selecting("shop/cart.py", start, end)
    params = {"textDocument": span["textDocument"], "range": span["selection"]}
    found = editor.request("textDocument/codeAction", params | {"context": context})
    return {action["title"].removeprefix("Show context: "): action["command"] for action in found}


def shown(editor):
    requests = [m for m in editor.notifications if m["method"] == "window/showDocument"]
    return path_of(requests[-1]["params"]["uri"])


def test_nothing_is_advertised_that_competes_with_a_real_language_server(editor):
    assert {name for name in editor.capabilities if name.endswith("Provider")} == GENERIC
    assert actions(editor, (31, 8), (31, 8), triggerKind=1)
    assert actions(editor, (31, 8), (31, 8), only=["source"])
    assert not actions(editor, (31, 8), (31, 8), triggerKind=2)
    assert not actions(editor, (31, 8), (31, 8), only=["quickfix", "source.fixAll"])


def test_a_code_action_shows_the_context_in_a_file_that_ends_with_the_server(editor, home):
    editor.wait()
    editor.open("shop/cart.py")
    editor.type("shop/cart.py", (31, 8), "größe = ")
    at_cursor = actions(editor, (31, 8), (31, 9))
    assert list(at_cursor) == ["the working set", "the whole workspace", "my changes"]
    answer = editor.request("workspace/executeCommand", at_cursor["the working set"])
    file = shown(editor)
    assert "größe = gross" in answer["text"] == file.read_text("utf-8")
    assert file.is_relative_to(home)

    selection = actions(editor, (30, 8), (30, 11))["the selection alone"]
    assert [i["text"] for i in editor.request("workspace/executeCommand", selection)["items"]] == [
        "net"
    ]
    assert shown(editor) != file

    bare = editor.request("workspace/executeCommand", {"command": selection["command"]})
    assert paths(bare) == {"shop/cart.py"}
    with pytest.raises(ResponseError, match=r"ctxmode\.showContext"):
        editor.request("workspace/executeCommand", {"command": "other"})
    editor.quit()
    assert not file.parent.exists()


@pytest.mark.parametrize("success", [True, False])
def test_an_editor_that_cannot_show_the_context_is_told_where_it_is(editor, success):
    editor.reply = {"success": success}
    command = actions(editor, (31, 8), (31, 8))["the working set"]
    editor.request("workspace/executeCommand", command)
    editor.wait()
    told = [m["params"]["message"] for m in editor.notifications if "message" in m["params"]]
    assert any(str(shown(editor)) in message for message in told) != success


def test_workspace_symbols_are_found_by_name_beginning_word_and_owner(shop, editor):
    def find(query):
        return editor.request("workspace/symbol", {"query": query})

    def names(query):
        return [symbol["name"] for symbol in find(query)]

    shop.commit({".gitignore": "hidden.py\n", "hidden.py": "def delete_hidden(): ...\n"})
    editor.wait()
    assert names("dele") == names("delete_us") == names("DeleteUser") == ["delete_user"]
    assert {"create_user", "delete_user"} <= set(names("user"))
    assert names("Cart")[0] == "Cart"
    assert names("Cart.tot") == ["total", "subtotal"]
    assert find("Cart.tot")[0]["containerName"] == "Cart"
    assert names("zebra") == names("delete_z") == names("") == names("(") == []

    editor.open("new.ts", "/* 😀 */ function größe() {}\n")
    (found,) = find("grö")
    assert found["location"] == {
        "uri": shop.uri("new.ts"),
        "range": editor.selecting("new.ts", (0, 18), (0, 23))["selection"],
    }
    assert find("") == [found]

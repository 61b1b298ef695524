"""The built .vsix in real VS Code (code-server in Chromium), against the real server.

This file sets the stage, and editors/vscode/test/session.mjs holds what the user does and sees.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest

from ctxmode import __version__
from support.editor import CTXMODE
from support.repository import Repository, function

CLIENT = Path(__file__).parents[2] / "editors" / "vscode"
VSIX = CLIENT / f"ctxmode-{__version__}.vsix"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
SEARCHED = os.pathsep.join([os.environ["PATH"], str(CACHE / "ctxmode-ci" / "vscode" / "bin")])

SETTINGS = {
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "json.schemaDownload.enable": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "typescript.disableAutomaticTypeAcquisition": True,
    "update.mode": "none",
    "workbench.editor.enablePreview": False,
    "workbench.enableExperiments": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
MARKUP = '''
def odd_markup():
    return """
   ```
![picture](data:,) [link](command:ctxmode.showLog) <b>bold</b> $(zap)
"""
'''
CELL = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
NOTEBOOK = {
    "cells": [CELL | {"source": [line]} for line in ("import math", "kilos = parcel_weight(3)")],
    "metadata": {"language_info": {"name": "python"}},
    "nbformat": 4,
    "nbformat_minor": 4,
}


def test_a_sitting_in_vscode(programs, workspace, shop, tmp_path):
    stage = {
        "chromium": programs["Chromium"],
        "bin": tmp_path / "bin",
        "server": tmp_path / "tapped server",
        "ctxmode": CTXMODE,
        "shop": shop.root,
        "wire": tmp_path / "wire",
        "machineSettings": tmp_path / "data" / "Machine" / "settings.json",
        "screenshots": tmp_path / "screenshots",
        "workspace": workspace,
        "refused": tmp_path / "[gone](command:ctxmode.showLog)",
    }
    stage["bin"].mkdir()
    write(stage["machineSettings"], "{}")
    write_tapped_server(stage["server"], stage["wire"])

    with code_server(programs["code-server"], tmp_path, stage["bin"]) as address:
        stage["url"] = f"{address}?workspace={quote(str(workspace))}"
        session = [programs["Node.js"], "test/session.mjs", json.dumps(stage, default=str)]
        done = subprocess.run(session, cwd=CLIENT, timeout=600)

    assert done.returncode == 0, f"See the last of {stage['screenshots']}"
    log = "".join(file.read_text() for file in tmp_path.glob("data/logs/**/ctxmode.log"))
    assert "Starting" in log
    assert not (tmp_path / "ran").exists()
    assert not re.search(r"\[error\]|Traceback", log), log


@pytest.fixture
def programs():
    names = {"code-server": "code-server", "Chromium": "chromium", "Node.js": "node"}
    found = {title: shutil.which(name, path=SEARCHED) for title, name in names.items()}
    missing = [title for title, path in found.items() if not path]
    missing += [path.name for path in (VSIX, CLIENT / "node_modules") if not path.exists()]
    if missing:
        stop = pytest.fail if os.environ.get("CTXMODE_REQUIRE_EDITORS") == "1" else pytest.skip
        stop(f"VS Code was not tested, for lack of {', '.join(missing)}. Run .ci/vscode.")
    return found


@pytest.fixture
def workspace(shop, tmp_path):
    """Two folders, with a program, settings and markup that must all come to nothing."""
    planted = write(tmp_path / "planted" / "ctxmode", f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    planted.chmod(0o755)
    setting = {"ctxmode.serverPath": str(planted)}
    shop.replace("shop/tax.py", "The standard tax rate", "The usual tax rate")
    depot = Repository(tmp_path / "倉庫 depot")
    depot.commit(
        {
            "parcels.py": function("parcel_weight"),
            "[id]/page.py": function("route_by_id"),
            "d/page.py": function("route_elsewhere"),
            ".vscode/settings.json": json.dumps(setting),
            "$(zap) [x](command:ctxmode.showLog).py": MARKUP,
            "$(zap).txt": "odd_markup is odd markup",
            "study.ipynb": json.dumps(NOTEBOOK, indent=1),
        }
    )
    content = {
        "folders": [{"path": str(shop.root)}, {"path": str(depot.root)}],
        "settings": setting,
    }
    return write(tmp_path / "shop.code-workspace", json.dumps(content))


@contextmanager
def code_server(program, folder, programs_folder):
    """Gives the address of a private code-server, whose PATH has no ctxmode."""
    write(folder / "data" / "User" / "settings.json", json.dumps(SETTINGS))
    command = [
        *without_wrapper(program),
        f"--config={write(folder / 'config.yaml', 'auth: none')}",
        f"--user-data-dir={folder / 'data'}",
        f"--extensions-dir={folder / 'extensions'}",
    ]
    path = [".", "", programs_folder, Path(shutil.which("git")).parent, os.defpath]
    environment = os.environ | {
        "EXTENSIONS_GALLERY": "{}",
        "HOME": str(folder),
        "PATH": os.pathsep.join(map(str, path)),
        "VSCODE_CLI": "1",  # or it takes a login shell's PATH
    }
    installs = [f"--install-extension={vsix}" for vsix in (VSIX, packed_probe(folder))]
    subprocess.run([*command, *installs], env=environment, check=True)
    command += ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
    command += ["--disable-proxy"]
    with psutil.Popen(
        command, cwd=folder / "planted", env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+/", line) for line in process.stdout)
            yield next(filter(None, addresses))[0]
        finally:
            for each in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()


def without_wrapper(program):
    """conda-forge's wrapper script splits its arguments at spaces."""
    prefix = Path(program).parents[1]
    entry = prefix / "share" / "code-server" / "out" / "node" / "entry.js"
    return [prefix / "bin" / "node", entry] if entry.exists() else [program]


def write_tapped_server(path, wire):
    """The real server, with a copy kept of all that the client sends it."""
    server = shlex.quote(shutil.which("ctxmode", path=sysconfig.get_path("scripts")))
    write(path, f'#!/usr/bin/env bash\nexec {server} "$@" < <(tee -a {shlex.quote(str(wire))})\n')
    path.chmod(0o755)


def packed_probe(folder):
    with zipfile.ZipFile(folder / "probe.vsix", "w") as archive:
        for file in (CLIENT / "test" / "probe").iterdir():
            archive.write(file, f"extension/{file.name}")
    return archive.filename


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path

/** Tells the server where the user is, so that an agent in a terminal can ask for that. */

import * as vscode from "vscode";
import type { Attention } from "./attention";
import type { Server } from "./server";

const PAUSE_MS = 100;

export function reportFocus(server: Server, attention: Attention): vscode.Disposable {
  const { window } = vscode;
  let timer: NodeJS.Timeout | undefined;
  const send = () => {
    timer = undefined;
    const { diagnostics: _, ...focus } = attention.whereabouts();
    server.notify("context/didFocus", focus);
  };
  const soon = () => {
    timer ??= setTimeout(send, PAUSE_MS);
  };
  return vscode.Disposable.from(
    window.onDidChangeActiveTextEditor(soon),
    // A file that is reloaded moves the cursor too, but that is no use of this window.
    window.onDidChangeTextEditorSelection(() => window.state.focused && soon()),
    window.tabGroups.onDidChangeTabs(() => window.state.focused && soon()),
    window.onDidChangeWindowState(({ focused }) => focused && soon()),
    server.onDidStart(soon),
    { dispose: () => clearTimeout(timer) },
  );
}

/** A thin client: it tells the server where the user is, and shows what the server decides. */

import * as vscode from "vscode";
import { Assembler } from "./assembler";
import { Attention } from "./attention";
import { registerCommands } from "./commands";
import { reportFocus } from "./focus";
import { Follower } from "./follower";
import { Modes } from "./modes";
import { providePreview } from "./preview";
import { Server } from "./server";
import { showStatusBar } from "./statusBar";
import { registerTool } from "./tool";
import { showView } from "./view";

let running: Server | undefined;

export function activate({ subscriptions, workspaceState }: vscode.ExtensionContext): void {
  const server = new Server();
  const assembler = new Assembler(server, new Attention(workspaceState), new Modes(workspaceState));
  const follower = new Follower(assembler);
  subscriptions.push(
    follower.listen(),
    reportFocus(server, assembler.attention),
    showView(follower),
    showStatusBar(follower),
    providePreview(follower),
    registerCommands(assembler, follower),
    registerTool(assembler),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("ctxmode.serverPath")) void server.restart();
    }),
  );
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

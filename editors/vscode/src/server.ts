/** Finds, starts and talks to `ctxmode serve`. */

import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import { LanguageClient, ShowMessageNotification, State } from "vscode-languageclient/node";
import which from "which";
import type { Requests, Whereabouts } from "./protocol";
import { inert, messageOf } from "./text";

/** A notebook's cells are sent as documents of their own. */
export const DOCUMENTS = [
  { scheme: "file" },
  { scheme: "untitled" },
  { scheme: "vscode-notebook-cell", pattern: "**/*.[iI][pP][yY][nN][bB]" },
];

export type ServerState = "starting" | "running" | "missing" | "stopped";

export class Server {
  readonly log = vscode.window.createOutputChannel("ctxmode", { log: true });
  state: ServerState = "starting";
  private client?: LanguageClient;
  private restarts = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when the server starts or stops, and as it indexes. */
  readonly onDidChange = this.changed.event;
  private readonly started = new vscode.EventEmitter<void>();
  readonly onDidStart = this.started.event;

  async restart(): Promise<void> {
    const turn = ++this.restarts;
    this.enter("starting");
    await this.stop();
    const found = await find(configuredPath().replace(/^~(?=[/\\])/, homedir) || "ctxmode");
    if (turn !== this.restarts) return;
    if (found) return this.start(found);
    this.enter("missing");
    void this.offerHelp();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) await this.dismiss(client);
  }

  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method][0],
  ): Promise<Requests[Method][1]> {
    while (this.state === "starting") await this.nextChange();
    if (!this.client || this.state !== "running") {
      const stopped = 'The ctxmode server has stopped. Run "ctxmode: Restart Server".';
      throw new Error(this.state === "missing" ? howToInstall() : stopped);
    }
    return this.client.sendRequest(method, params ?? {});
  }

  /** A server that is not running is told nothing. */
  notify(method: "context/didFocus", params: Whereabouts): void {
    if (this.state !== "running") return;
    this.client?.sendNotification(method, params).catch((error) => this.log.warn(messageOf(error)));
  }

  private start(command: string): void {
    this.log.info(`Starting ${command}`);
    const client = this.clientFor(command);
    this.client = client;
    // The client starts a crashed server again by itself, a few times.
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) {
        // A client cannot be stopped while it starts, and a hung start must not hold up a restart.
        if (newState === State.Running) void client.start().then(() => this.dismiss(client));
      } else if (newState === State.Running) {
        void client.start().then(() => client === this.client && this.enter("running"));
      } else {
        this.enter(newState === State.Starting ? "starting" : "stopped");
      }
    });
    // It may quote a folder's name, of which a notification would make a link to a command.
    client.onNotification(ShowMessageNotification.type, ({ message }) => {
      void vscode.window.showWarningMessage(inert(message));
    });
    client.start().catch((error) => this.log.error(messageOf(error)));
  }

  private dismiss(client: LanguageClient): Promise<void> {
    return client.dispose().catch((error) => this.log.warn(messageOf(error)));
  }

  private nextChange(): Promise<void> {
    return new Promise((done) => {
      const listener = this.onDidChange(() => done(void listener.dispose()));
    });
  }

  private clientFor(command: string): LanguageClient {
    return new LanguageClient(
      "ctxmode",
      // Not the workspace, as Windows looks for programs such as git in the current folder.
      { command, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: DOCUMENTS,
        initializationOptions: { genericFeatures: false },
        outputChannel: this.log,
        middleware: {
          // Our status bar item shows indexing, so VS Code need not add a spinner of its own.
          handleWorkDoneProgress: (token, progress, next) => {
            if (progress.kind === "end") next(token, progress);
            this.changed.fire();
          },
        },
      },
    );
  }

  private enter(state: ServerState): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "ctxmode.server", state);
    if (state === "running") this.started.fire();
    this.changed.fire();
  }

  private async offerHelp(): Promise<void> {
    const advice = howToInstall();
    this.log.warn(advice);
    const answer = await vscode.window.showWarningMessage(inert(advice), "Try Again", "Set Path");
    if (answer === "Try Again") await this.restart();
    if (answer === "Set Path") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "ctxmode.serverPath");
    }
  }
}

/** Never by way of the current folder, which may be any repository. */
async function find(program: string): Promise<string | undefined> {
  const folders = /[/\\]/.test(program) ? [""] : (process.env.PATH ?? "").split(delimiter);
  const paths = folders.map((folder) => join(folder.replace(/^"(.*)"$/, "$1"), program));
  for (const path of paths.filter(isAbsolute)) {
    const found = await which(path, { nothrow: true });
    if (found) return found;
  }
  return undefined;
}

function configuredPath(): string {
  return vscode.workspace.getConfiguration("ctxmode").get("serverPath", "").trim();
}

function howToInstall(): string {
  const path = configuredPath();
  return path
    ? `ctxmode.serverPath is "${path}", which is not a program's full path. ` +
        "Correct it, or clear it to use PATH."
    : "The ctxmode server is not on your PATH. In a clone of its repository, run " +
        '"uv tool install ." or "pipx install .", or set ctxmode.serverPath.';
}

/** Keeps the context on show up to date, for the view, the status bar and the preview. */

import * as vscode from "vscode";
import type { Assembler } from "./assembler";
import { isCode } from "./attention";
import type { Choice } from "./modes";
import type { Answer, Facts, Status, Subject } from "./protocol";
import type { ServerState } from "./server";
import { messageOf } from "./text";

const PAUSE_MS = 250;

export interface Shown {
  server: ServerState;
  subject: Subject;
  mode: Required<Choice>;
  budget: number;
  status?: Status;
  facts?: Facts;
  answer?: Answer;
  /** Why there is no answer. */
  problem?: string;
}

export class Follower {
  subject: Subject = {};
  private timer?: NodeJS.Timeout;
  private latest: Promise<unknown> = Promise.resolve();
  private readonly changed = new vscode.EventEmitter<Shown>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly assembler: Assembler) {}

  listen(): vscode.Disposable {
    const { attention, modes, server } = this.assembler;
    const { languages, window, workspace } = vscode;
    const soon = () => this.refreshSoon();
    // Clicking through the answer to a question must not reshuffle it.
    const moved = () => (!this.hasSubject() || modes.isReset) && soon();
    attention.visit(window.activeTextEditor);
    return vscode.Disposable.from(
      window.onDidChangeActiveTextEditor((editor) => {
        attention.visit(editor);
        moved();
      }),
      window.onDidChangeTextEditorSelection((e) => isCode(e.textEditor.document) && moved()),
      window.tabGroups.onDidChangeTabs(moved),
      languages.onDidChangeDiagnostics(({ uris }) => {
        if (uris.map(String).includes(String(attention.editor?.document.uri))) moved();
      }),
      workspace.onDidChangeTextDocument(({ document }) => isCode(document) && soon()),
      workspace.onDidSaveTextDocument(soon),
      workspace.onDidSaveNotebookDocument(soon),
      workspace.onDidChangeWorkspaceFolders(soon),
      workspace.onDidChangeConfiguration((e) => e.affectsConfiguration("ctxmode") && soon()),
      window.onDidChangeWindowState(({ focused }) => focused && soon()),
      server.onDidChange(() => {
        if (server.state === "starting") this.changed.fire(this.unanswered());
        soon();
      }),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  turnTo(subject: Subject): Promise<Shown> {
    this.subject = subject;
    void vscode.commands.executeCommand("setContext", "ctxmode.hasSubject", this.hasSubject());
    return this.refresh();
  }

  /** Refreshes take turns, so a slow answer never replaces a newer one. */
  refresh(): Promise<Shown> {
    const refreshed = this.latest.then(async () => {
      clearTimeout(this.timer);
      this.timer = undefined;
      const shown = await this.fetch();
      this.changed.fire(shown);
      return shown;
    });
    this.latest = refreshed;
    return refreshed;
  }

  refreshSoon(): void {
    this.timer ??= setTimeout(() => this.refresh(), PAUSE_MS);
  }

  private hasSubject(): boolean {
    return Object.keys(this.subject).length > 0;
  }

  private unanswered(): Shown {
    const { subject } = this;
    const { server, modes, budget } = this.assembler;
    return { server: server.state, subject, mode: modes.inForce(subject), budget };
  }

  private async fetch(): Promise<Shown> {
    const { assembler } = this;
    const { server } = assembler;
    const shown = this.unanswered();
    try {
      // The pins come first: if they exceed the budget, they must still be there to unpin.
      shown.status = await server.request("context/status", {});
      shown.facts = await assembler.facts();
      shown.answer = await assembler.assemble(shown.subject);
    } catch (error) {
      shown.problem = messageOf(error);
    }
    return { ...shown, server: server.state };
  }
}

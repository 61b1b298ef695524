/** Where the user is: the cursor, its file's diagnostics, and the tabs in order of use. */

import * as vscode from "vscode";
import type { Position, Range } from "vscode-languageclient";
import type { Whereabouts } from "./protocol";
import { DOCUMENTS } from "./server";

export class Attention {
  /** The last editor of code. It outlasts a visit to the preview, the log or the chat. */
  private lastEditor?: vscode.TextEditor;

  constructor(private readonly memory: vscode.Memento) {}

  get editor(): vscode.TextEditor | undefined {
    const editor = this.lastEditor;
    return editor && openTabs().includes(String(fileOf(editor.document))) ? editor : undefined;
  }

  visit(editor: vscode.TextEditor | undefined): void {
    if (!editor || !isCode(editor.document)) return;
    this.lastEditor = editor;
    void this.memory.update("tabs", [
      ...new Set([String(fileOf(editor.document)), ...this.tabs()]),
    ]);
  }

  whereabouts(): Whereabouts {
    const visible = vscode.window.visibleTextEditors.map(({ document }) =>
      String(fileOf(document)),
    );
    const isHidden = (uri: string) => Number(!visible.includes(uri));
    const tabs = this.tabs()
      .sort((one, other) => isHidden(one) - isHidden(other))
      .map((uri) => ({ uri }));
    const editor = this.editor;
    if (!editor) return { tabs };
    const { document, selection } = editor;
    return {
      textDocument: { uri: document.uri.toString() },
      position: asPosition(selection.active),
      selection: selection.isEmpty ? undefined : asRange(selection),
      diagnostics: vscode.languages.getDiagnostics(document.uri).map((each) => ({
        range: asRange(each.range),
        message: each.message,
        severity: (each.severity + 1) as 1 | 2 | 3 | 4, // LSP counts from one
      })),
      tabs,
    };
  }

  /** VS Code does not tell extensions the order of use, so it is kept here, across reloads. */
  private tabs(): string[] {
    const open = openTabs();
    const used = this.memory.get<string[]>("tabs", []).filter((uri) => open.includes(uri));
    return [...new Set([...used, ...open])];
  }
}

export function isCode(document: vscode.TextDocument): boolean {
  return vscode.languages.match(DOCUMENTS, document) > 0;
}

/** For a cell, its notebook. */
export function fileOf(document: vscode.TextDocument): vscode.Uri {
  const holdsIt = (notebook: vscode.NotebookDocument) =>
    notebook.uri.path === document.uri.path &&
    notebook.getCells().some((cell) => cell.document === document);
  return (vscode.workspace.notebookDocuments.find(holdsIt) ?? document).uri;
}

function openTabs(): string[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap(({ input }) => {
      if (input instanceof vscode.TabInputTextDiff) return [input.modified];
      const isFile =
        input instanceof vscode.TabInputText || input instanceof vscode.TabInputNotebook;
      return isFile ? [input.uri] : [];
    })
    .filter((uri) => DOCUMENTS.some(({ scheme }) => scheme === uri.scheme))
    .map(String);
}

function asPosition({ line, character }: vscode.Position): Position {
  return { line, character };
}

function asRange({ start, end }: vscode.Range): Range {
  return { start: asPosition(start), end: asPosition(end) };
}

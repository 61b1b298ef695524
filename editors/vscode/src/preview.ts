/** A read-only document that holds exactly what a model would be given. */

import * as vscode from "vscode";
import type { Follower } from "./follower";

const SCHEME = "ctxmode";

export function providePreview(follower: Follower): vscode.Disposable {
  let text = "";
  const changed = new vscode.EventEmitter<vscode.Uri>();
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: () => text,
    }),
    follower.onDidChange(({ answer, problem }) => {
      text = answer?.text ?? problem ?? "";
      for (const { uri } of vscode.workspace.textDocuments) {
        if (uri.scheme === SCHEME) changed.fire(uri);
      }
    }),
  );
}

export async function openPreview(): Promise<void> {
  const isXml = vscode.workspace.getConfiguration("ctxmode").get("format") === "xml";
  const uri = vscode.Uri.from({ scheme: SCHEME, path: isXml ? "/Context.xml" : "/Context.md" });
  await vscode.window.showTextDocument(uri, {
    viewColumn: vscode.ViewColumn.Beside,
    preserveFocus: true,
    preview: false,
  });
}

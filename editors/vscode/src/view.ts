/** The Context view in the side bar. */

import * as vscode from "vscode";
import type { Follower, Shown } from "./follower";
import { type Row, rowsOf } from "./rows";
import { inert } from "./text";

/** Ages move on, and a commit or another program's write raises no event in the editor. */
const IDLE_REFRESH_MS = 10_000;

export function showView(follower: Follower): vscode.Disposable {
  let rows: Row[] = [];
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<Row>("ctxmode.context", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (row) => (row ? row.children : rows),
      getTreeItem: (row) => row,
    },
  });
  const timer = setInterval(() => {
    if (view.visible && vscode.window.state.focused) follower.refreshSoon();
  }, IDLE_REFRESH_MS);

  return vscode.Disposable.from(
    view,
    { dispose: () => clearInterval(timer) },
    view.onDidChangeVisibility(({ visible }) => visible && follower.refreshSoon()),
    follower.onDidChange((shown) => {
      view.message = shown.server === "running" ? inert(headline(shown)) : undefined;
      const fresh = rowsOf(shown);
      // Redrawing would close the hover that the user is reading.
      if (JSON.stringify(fresh, withMarkdown) === JSON.stringify(rows, withMarkdown)) return;
      rows = fresh;
      changed.fire();
    }),
  );
}

export function whyEmpty({ mode, subject }: Pick<Shown, "mode" | "subject">): string {
  if (mode.boundary.mode === "reset") return "Reset gives only the selection, and there is none.";
  if (subject.review) return `No changes were found in "${mode.label}".`;
  if (subject.query) return `Nothing was found in "${mode.label}".`;
  return "There is no context yet. Open a file, or ask a question.";
}

function headline(shown: Shown): string {
  const { subject, answer, status, problem } = shown;
  return [
    subject.query && `For “${subject.query}”.`,
    subject.review && "For your changes.",
    problem,
    ...(status?.problems ?? []),
    answer?.index.complete === false && "Still indexing, so this may be incomplete.",
    answer?.match === "weak" && "The match is weak.",
    (answer?.match === "none" || answer?.items.length === 0) && whyEmpty(shown),
  ]
    .filter(Boolean)
    .join(" ");
}

function withMarkdown(_: string, value: unknown): unknown {
  return value instanceof vscode.MarkdownString ? value.value : value;
}

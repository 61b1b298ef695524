/** The part of docs/protocol.md and docs/conversations.md that this client uses. */

import type { Diagnostic, Position, Range } from "vscode-languageclient";

/** The conversation that holds the user's pins. The server keeps one for each workspace. */
export const SESSION = { sessionId: "editor" };

export interface Requests {
  "context/assemble": [AssembleParams, Answer];
  "context/status": [object, Status];
  "context/scopes": [undefined, { scopes: { name: string; folder: string }[] }];
  "context/facts": [typeof SESSION, Facts];
  "context/remember": [typeof SESSION & Fact, unknown];
  "context/forget": [typeof SESSION & FactName, unknown];
}

export interface AssembleParams extends Boundary, Whereabouts, Subject {
  budget: { tokens: number };
  tokenizer?: string;
  format?: string;
  sessionId?: string;
}

export interface Boundary {
  mode: "full" | "scoped" | "reset";
  scope?: {
    workingSet?: boolean;
    definitions?: boolean;
    paths?: string[];
    folder?: string;
    name?: string;
  };
}

export interface Whereabouts {
  textDocument?: { uri: string };
  position?: Position;
  selection?: Range;
  diagnostics?: Diagnostic[];
  tabs: { uri: string }[];
}

/** What the context is for. With neither field, it is for the cursor. */
export interface Subject {
  query?: string;
  review?: { base?: string };
}

export interface Answer {
  text: string;
  tokens: number;
  index: { complete: boolean };
  items: (CodeItem | TextItem)[];
  omitted: { path: string; symbol: string | null; reason: string }[];
  /** Present if something was asked for. The items are then in the order of reading. */
  match?: "strong" | "weak" | "none";
  notes?: string[];
}

interface Item {
  source: string;
  text: string;
  tokens: number;
  score: number;
  reason: string;
  changedAt?: string | null;
}

export interface CodeItem extends Item {
  path: string;
  uri: string;
  selectionRange: Range;
  symbol: string | null;
  change: string | null;
  side?: "old";
}

/** What is in no file: a fact, a message, a commit or an overview. */
export interface TextItem extends Item, Partial<FactName> {
  pinned?: boolean;
}

export interface Status {
  state: "indexing" | "ready";
  files: number;
  waiting: number;
  problems?: string[];
}

export interface Facts {
  facts: Fact[];
  rules: string[];
}

export interface FactName {
  namespace: string;
  key: string;
}

export interface Fact extends FactName {
  value: string;
  pinned: boolean;
}

/**
 * Citations in VS Code's Markdown preview, which follows no scheme that it does not know. It does open files, so each
 * citation becomes the name of one that need not exist, whose editor opens the session and closes.
 */

import * as path from "node:path";
import type { MarkdownIt } from "markdown-it";
import * as vscode from "vscode";

import { reportingFailure } from "../commands";
import type { Reader } from "./reader";

const CITATION = /^backstory:([\w.%~-]+)#(\w+)/;
const SUFFIX = ".backstory-citation";

export function extendMarkdownIt(markdown: MarkdownIt): MarkdownIt {
  markdown.core.ruler.push("backstory", ({ tokens }) => {
    for (const link of tokens.flatMap(({ children }) => children ?? []).filter(({ type }) => type === "link_open")) {
      const [, session, turn] = CITATION.exec(String(link.attrGet("href"))) ?? [];
      if (!session || !turn) continue;
      link.attrSet("href", `${turn}.${Buffer.from(session).toString("hex")}${SUFFIX}`);
      link.attrSet("title", "Open the conversation");
    }
  });
  return markdown;
}

export function openCitations(reader: Reader): vscode.Disposable {
  return vscode.window.registerCustomEditorProvider("backstory.citation", {
    openCustomDocument: (uri: vscode.Uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, view) => {
      const [turn, hex = ""] = path.posix.basename(uri.path, SUFFIX).split(".");
      const open = () => reader.open({ session: decodeURIComponent(Buffer.from(hex, "hex").toString()), turn });
      void reportingFailure(open).then(() => void view.dispose());
    },
  });
}

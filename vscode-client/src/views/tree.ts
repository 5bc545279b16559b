/** A sidebar list that follows the history, and grows a page at a time. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";

import type { SessionRow } from "../protocol";
import { plain } from "../text";

const PAGE = 100;

export interface Node extends Omit<vscode.TreeItem, "label"> {
  label: string;
  /** What the commands in its menu act on. */
  row?: SessionRow;
  children?: Node[];
}

export class Tree<Row extends SessionRow> implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  readonly view: vscode.TreeView<Node>;

  private limit = PAGE;
  private nodes: Promise<Node[]> | undefined;
  private readonly showMore: vscode.Disposable;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    private readonly id: string,
    private readonly load: (limit: number) => Promise<Row[] | undefined>,
    private readonly arrange: (rows: Row[]) => Node[],
    showCollapseAll = true,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this, showCollapseAll });
    // One command per list, so that it needs no arguments, which a redrawing can drop.
    this.showMore = vscode.commands.registerCommand(`${id}.showMore`, () => {
      this.limit *= 2;
      this.refresh();
    });
  }

  readonly refresh = (): void => void this.reload();

  async getChildren(parent?: Node): Promise<Node[]> {
    return parent ? (parent.children ?? []) : (this.nodes ??= this.loadNodes());
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(node.label), node);
  }

  dispose(): void {
    vscode.Disposable.from(this.view, this.showMore, this.changed).dispose();
  }

  /** VS Code forgets which row a click or a menu meant until it has the new rows, so they are fetched before it is told. */
  private async reload(): Promise<void> {
    const shown = this.nodes;
    this.nodes = this.view.visible ? this.loadNodes() : undefined;
    if (!this.nodes || !isDeepStrictEqual(await this.nodes, await shown)) this.changed.fire();
  }

  private async loadNodes(): Promise<Node[]> {
    const { limit } = this;
    const rows = (await this.load(limit + 1)) ?? [];
    const nodes = this.arrange(rows.slice(0, limit));
    if (rows.length <= limit) return nodes;
    const command = { title: "Show More", command: `${this.id}.showMore` };
    return [...nodes, { label: "Show more", iconPath: new vscode.ThemeIcon("ellipsis"), command }];
  }
}

interface Look {
  id: string;
  label: string;
  description: string;
  icon?: string;
  /** Paragraphs. They are shown as plain text, since Markdown would turn a transcript's URLs into links. */
  tooltip: (string | false | null | undefined)[];
  contextValue: string;
}

/** A row that opens its transcript when clicked. */
export function rowNode(row: SessionRow, { label, icon, tooltip, ...look }: Look): Node {
  return {
    ...look,
    row,
    label: plain(label, 200),
    iconPath: icon ? new vscode.ThemeIcon(icon) : undefined,
    tooltip: tooltip.flatMap((paragraph) => (paragraph ? [plain(paragraph, 600)] : [])).join("\n\n"),
    command: { title: "Open Transcript", command: "backstory.open", arguments: [{ row }] },
  };
}

/** Each group stands where its first row did. */
export function grouped<Row>(rows: Row[], labelOf: (row: Row) => string, nodeOf: (row: Row) => Node): Node[] {
  const groups = new Map<string, Node[]>();
  for (const row of rows) {
    const label = labelOf(row);
    groups.set(label, [...(groups.get(label) ?? []), nodeOf(row)]);
  }
  const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
  return Array.from(groups, ([label, children]) => ({ id: label, label, children, collapsibleState }));
}

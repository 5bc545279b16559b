/** Choose among the sessions behind a file or a selection. */

import type { Actions } from "../actions";
import type { VisitRow } from "../protocol";
import { day, facts, plain, titleOf } from "../text";
import { notice, pick } from "./picker";
import { INSERT_BUTTON } from "./search";

export interface Visits {
  title: string;
  rows: VisitRow[];
}

export async function pickVisit(actions: Actions, { title, rows }: Visits): Promise<void> {
  const items = rows.map((row) => ({
    row,
    label: titleOf(row, 50),
    description: facts(row.action, day(row.date), row.agentName),
    detail: plain(row.request),
  }));
  const choice = await pick<VisitRow>({
    title: () => plain(title),
    placeholder: "Choose a session to open",
    alternative: INSERT_BUTTON,
    preview: (row) => actions.excerpt(row),
    list: (query) => {
      const words = query.toLowerCase().split(/\s+/);
      const matching = items.filter(({ row, description }) => {
        const text = `${row.title} ${description} ${row.request}`.toLowerCase();
        return words.every((word) => text.includes(word));
      });
      return Promise.resolve(matching.length ? matching : [notice(query ? "No session matches" : "No sessions")]);
    },
  });
  if (choice) await (choice.isAlternative ? actions.insert(choice.row) : actions.open(choice.row));
}

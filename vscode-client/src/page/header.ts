/** What a session came to, above its turns. */

import type { Reading } from "../protocol";
import { caveats, day, facts, standing, time, titleOf } from "../text";
import { button, element } from "./dom";
import { code, phrase } from "./prose";

const MOST_SHOWN_AT_ONCE = 4;

/** Sections that were opened or closed in the `earlier` one stay so. */
export function header(reading: Reading, show: (turn: string) => void, earlier?: HTMLElement): HTMLElement {
  const { agentName, started, branch, fate, asked, ended, distilledSummary } = reading;
  const section = (name: string, items: Node[][]) => {
    const list = element("ul", "", ...items.map((item) => element("li", "", ...item)));
    const details = element("details", name, element("summary", "", `${name} (${items.length})`), list);
    details.open = earlier?.querySelector<HTMLDetailsElement>(`.${name}`)?.open ?? items.length <= MOST_SHOWN_AT_ONCE;
    return items.length > 0 && details;
  };
  const said = (label: string, text: string) =>
    text && element("p", "", element("strong", "", `${label} `), phrase(text));
  const decisions = reading.decisions.map((each) => [
    element("span", "quiet", `${facts(standing(each).word, ...caveats(each))}: `),
    button("link", phrase(each.headline), () => show(each.turn)),
  ]);
  return element(
    "header",
    "",
    element("h1", "", titleOf(reading)),
    element("p", "quiet", facts(agentName, `${day(started)}, ${time(started)}`, branch, fate && `work ${fate}`)),
    said("Distilled", distilledSummary),
    said("Asked", asked.startsWith(reading.title) ? "" : asked),
    said("Ended", ended),
    section("Decisions", decisions),
    section(
      "Files",
      reading.files.map(({ path, turn }) => [button("link", path, () => show(turn))]),
    ),
    section(
      "Commits",
      reading.commits.map(({ hash, subject = "" }) => [code(hash, ""), new Text(` ${subject}`)]),
    ),
  );
}

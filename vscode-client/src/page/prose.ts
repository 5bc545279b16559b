/** Markdown and code as HTML that does nothing: it has no link, no image, and none of the text's own tags. */

import highlighter from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";

import { element } from "./dom";

const LONGEST_HIGHLIGHTED = 20_000;

const markdown = new MarkdownIt({ breaks: true, highlight: highlighted }).disable(["image", "autolink"]);
const { escapeHtml } = markdown.utils;
markdown.renderer.rules.link_open = (tokens, place) =>
  `<span class="address" title="${escapeHtml(String(tokens[place]?.attrGet("href") ?? ""))}">`;
markdown.renderer.rules.link_close = () => "</span>";
// The content policy allows no style attribute.
markdown.renderer.rules.th_open = () => "<th>";
markdown.renderer.rules.td_open = () => "<td>";

export function prose(text: string): HTMLElement {
  return Object.assign(element("div", "prose"), { innerHTML: markdown.render(text) });
}

export function phrase(text: string): HTMLElement {
  return Object.assign(element("span", "prose"), { innerHTML: markdown.renderInline(text) });
}

export function code(text: string, language: string): HTMLElement {
  return Object.assign(element("code", ""), { innerHTML: highlighted(text, language) });
}

function highlighted(text: string, language: string): string {
  const isKnown = text.length <= LONGEST_HIGHLIGHTED && highlighter.getLanguage(language);
  return isKnown ? highlighter.highlight(text, { language, ignoreIllegals: true }).value : escapeHtml(text);
}

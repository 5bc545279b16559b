/** Text from a transcript enters the page as text nodes, and as markup only through `prose`. */

type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

export function button(className: string, label: Child, press: () => void, title = ""): HTMLButtonElement {
  const made = Object.assign(element("button", className, label), { type: "button", title });
  made.addEventListener("click", (event) => {
    event.preventDefault();
    press();
  });
  return made;
}

/** Wraps each match in a `mark`, and takes earlier marks off. */
export function markWords(root: HTMLElement, words: string[]): void {
  for (const mark of root.querySelectorAll("mark")) mark.replaceWith(...mark.childNodes);
  root.normalize();
  if (!words.length) return;
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|")})`, "i");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts.filter(
    ({ data, parentElement }) => pattern.test(data) && !parentElement?.closest("button"),
  )) {
    text.replaceWith(
      ...text.data.split(pattern).map((piece, place) => (place % 2 ? element("mark", "", piece) : piece)),
    );
  }
}

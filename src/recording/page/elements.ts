export type Go = (step: number | undefined) => void;
type Child = Node | string | false | undefined;

/** Strings become text nodes, so nothing that was recorded is ever read as markup. */
export function element(tag: string, classes: string, ...children: Child[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = classes;
  for (const child of children) if (child) made.append(child);
  return made;
}

export const span = (classes: string, ...children: Child[]) => element("span", classes, ...children);

export function button(classes: string, onClick: () => void, ...children: Child[]): HTMLElement {
  const made = element("button", classes, ...children);
  made.addEventListener("click", onClick);
  return made;
}

export function panel(id: string, title: string, ...children: Child[]): HTMLElement {
  return Object.assign(element("section", "", element("h2", "", title), element("div", "body", ...children)), { id });
}

export const placeText = ({ file, line }: { file: string; line: number }) => (file ? `${file}:${line}` : "");

/** FastAPI's dependencies: the functions that are named in `Depends(...)` or `Security(...)`. */
import type { CodePlace } from "./handlers.js";
import type { Project } from "./project.js";

/** The functions that FastAPI calls before a handler, as its parameters and decorators name them. */
export function dependenciesOf(project: Project, { file, name }: CodePlace): CodePlace[] {
  const handler = project.module(file).bindings.get(name);
  if (handler?.kind !== "function") return [];
  const first = Math.min(
    handler.line,
    ...handler.decorators.flatMap((decorator) => (decorator.kind === "call" ? decorator.line : [])),
  );
  const heading = (project.texts.get(file) ?? "")
    .split("\n")
    .slice(first - 1, handler.bodyLine - 1)
    .join("\n");
  return [...heading.matchAll(/\b(?:Depends|Security)\(\s*([\w.]+)\s*[,)]/g)].flatMap(([, dotted = ""]) => {
    const [head = "", ...rest] = dotted.split(".");
    const start = project.resolve({ kind: "name", name: head }, { file, scope: handler.scope });
    const found = rest.reduce((owner, member) => owner && project.member(owner, member), start);
    if (found?.kind !== "definition" || found.definition.kind !== "function") return [];
    return [{ file: found.file, line: found.definition.bodyLine, name: found.definition.name }];
  });
}

/** Whether any file names a function of this name as a dependency. */
export function isInjected(project: Project, name: string): boolean {
  const injected = new RegExp(`\\b(?:Depends|Security)\\(\\s*(?:[\\w.]+\\.)?${name}\\s*[,)]`);
  return injectingTexts(project).some((text) => text.includes(name) && injected.test(text));
}

const injecting = new WeakMap<Project, string[]>();

function injectingTexts(project: Project): string[] {
  const texts = injecting.get(project) ?? project.search.containing(["Depends(", "Security("]).map(([, text]) => text);
  injecting.set(project, texts);
  return texts;
}

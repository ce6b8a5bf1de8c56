import type { Definition } from "../../syntax/declarations.js";
import { lastName } from "../../syntax/expressions.js";
import { isTest } from "./folders.js";
import { ROUTE_DECORATOR } from "./frameworks/decorators.js";
import type { CodePlace } from "./handlers.js";
import { modulePath } from "./modules.js";
import type { Project } from "./project.js";

export type FunctionRole = "route" | "dependency" | "middleware" | "startup" | "worker" | "service";

const TASK_DECORATOR = /^(?:task|shared_task|periodic_task|actor|job)$/;
const BY_DECORATOR: readonly [RegExp, FunctionRole][] = [
  [ROUTE_DECORATOR, "route"],
  [/^(?:api_view|action)$/, "route"],
  [TASK_DECORATOR, "worker"],
  [/^(?:middleware|(?:before|after|teardown)_(?:app_)?request)$/, "middleware"],
  [/^(?:on_event|before_serving|before_first_request)$/, "startup"],
];

/** What part a function plays in the service. `name` is undefined for a module's own code. */
export function roleOf(project: Project, file: string, name: string | undefined): FunctionRole {
  const { bindings } = project.module(file);
  const definition = name === undefined ? undefined : bindings.get(name);
  if (definition?.kind !== "function") return name === undefined ? "startup" : "service";
  const decorated = BY_DECORATOR.find(([pattern]) =>
    definition.decorators.some((decorator) => pattern.test(lastName(decorator))),
  );
  if (decorated) return decorated[1];
  const own = shortName(definition);
  const outer = bindings.get(definition.scope);
  const enclosingNames =
    outer?.kind === "class" || outer?.kind === "function" ? [outer.name, ...outer.bases.map(lastName)].join(" ") : "";
  if (/middleware/i.test(enclosingNames)) return "middleware";
  if (
    /View|Handler\b|Resource\b|Endpoint\b/.test(enclosingNames) &&
    /^(?:get|post|put|patch|delete|list|retrieve|create|update|destroy)$/.test(own)
  )
    return "route";
  if (/Task\b/.test(enclosingNames) && own === "run") return "worker";
  if (
    /^(?:lifespan|create_app|make_app|on_startup)$/.test(own) ||
    (/AppConfig/.test(enclosingNames) && own === "ready")
  )
    return "startup";
  const injected = new RegExp(`\\b(?:Depends|Security)\\(\\s*(?:[\\w.]+\\.)?${own}\\s*[,)]`);
  return injectingTexts(project).some((text) => text.includes(own) && injected.test(text)) ? "dependency" : "service";
}

const injecting = new WeakMap<Project, string[]>();

function injectingTexts(project: Project): string[] {
  const texts = injecting.get(project) ?? project.search.containing(["Depends(", "Security("]).map(([, text]) => text);
  injecting.set(project, texts);
  return texts;
}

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

/** The function behind a Celery task's name: its `name=`, else its module and its own name. */
export function findTask(project: Project, task: string): CodePlace | undefined {
  const last = task.slice(task.lastIndexOf(".") + 1);
  const module = project.fileOf(task.slice(0, Math.max(0, task.lastIndexOf("."))), project.root);
  const named = module === undefined ? [] : [[module, project.texts.get(module) ?? ""] as const];
  const found = [...named, ...project.search.containing([last])]
    .filter(([file, text]) => !isTest(file) && /@[\w.]*task\b/.test(text))
    .flatMap(([file]) => project.module(file).definitions.map((definition) => ({ file, definition })))
    .flatMap(({ file, definition }) => {
      const decorator = definition.decorators.find((each) => TASK_DECORATOR.test(lastName(each)));
      const given = decorator?.kind === "call" ? decorator.keywords.get("name") : undefined;
      const name = given
        ? project.text(given, { file, scope: "" })
        : `${modulePath(file).replaceAll("/", ".")}.${shortName(definition)}`;
      return decorator && `.${name}`.endsWith(`.${task}`)
        ? [{ file, line: definition.bodyLine, name: definition.name }]
        : [];
    });
  return found[0];
}

function shortName({ name }: Definition): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

import { basename, join, posix } from "node:path";
import { below } from "../../inspect/source/paths.js";
import { lastName } from "../../syntax/expressions.js";
import { functionAt } from "../../syntax/functions.js";
import { nearestCodeLine, splitLines } from "../../syntax/lines.js";
import { isTest, sideFolderOf } from "./folders.js";
import type { CodePlace } from "./handlers.js";
import type { Project } from "./project.js";

export interface EntryPoint {
  module: string;
  /** The app or its factory. */
  attribute?: string | undefined;
}

const SERVERS = /^(?:uvicorn|gunicorn|hypercorn|granian|daphne|waitress|celery|flask|fastapi|django|debugpy)\b/;
/** Options of servers whose value can look like a script or like `module:app`, but is not the application. */
const NAMES_NO_APP = /^(?:-c|--config|-k|--worker-class|-b|--bind|--logger-class|--user|-u)$/;

/** What a command line starts: `gunicorn shop.main:app`, `celery -A shop`, `python -m shop`, `python run.py`. */
export function entryPointOf(command: readonly string[]): EntryPoint | undefined {
  // A shell's `-c` holds a whole command in one word.
  const words = command.flatMap((word) => word.split(/[\s=]+/)).map((word) => word.replace(/^["']|["']$/g, ""));
  const found = words.flatMap((word, index): { rank: number; entry: EntryPoint }[] => {
    const option = words[index - 1] ?? "";
    // After a shell or Python itself, `-c` and `-u` mean something else.
    if (NAMES_NO_APP.test(option) && !/sh$|python/.test(words[index - 2] ?? "")) return [];
    const [, module, attribute] = /^([A-Za-z_][\w./]*?)(?:\.py)?:([A-Za-z_]\w*)(?:\(.*)?$/.exec(word) ?? [];
    if (module) return [{ rank: 0, entry: { module: module.replaceAll("/", "."), attribute } }];
    if (word.endsWith(".py")) return [{ rank: 2, entry: { module: moduleOfScript(word) } }];
    const isModule = /^[A-Za-z_][\w.]*$/.test(word) && !SERVERS.test(word);
    const isNamed = /^(?:-A|--app|-m|--module|--wsgi)$/.test(option) || /\.[aw]sgi$/.test(word);
    return isModule && isNamed ? [{ rank: 1, entry: { module: word } }] : [];
  });
  return found.sort((a, b) => a.rank - b.rank)[0]?.entry;
}

function moduleOfScript(path: string): string {
  return posix
    .normalize(path)
    .replace(/^\/|\.py$/g, "")
    .replaceAll("/", ".");
}

/**
 * Where the entry point makes its app, else its module's first call or line of code. Among modules of one name, it
 * takes the nearest to `serviceFolder`.
 */
export function locateEntryPoint(
  project: Project,
  { module, attribute }: EntryPoint,
  serviceFolder: string,
): CodePlace | undefined {
  // `fileOf` measures nearness to a file, so this stands for one in the folder.
  const near = join(serviceFolder, "-");
  // A script's absolute path starts with folders that the checkout does not have.
  const tails = module.split(".").map((_, index, parts) => parts.slice(index).join("."));
  const file = [`${module}.__main__`, ...tails]
    .flatMap((name) => project.fileOf(name, near) ?? [])
    // A command's `main:app` is not `examples/main.py`, unless it names that folder or runs in it.
    .find((each) => {
      const folder = sideFolderOf(project.root, each);
      return folder === undefined || below(folder, near) !== undefined || module.split(".").includes(basename(folder));
    });
  if (file === undefined) return undefined;
  const app =
    attribute === undefined ? undefined : project.resolve({ kind: "name", name: attribute }, { file, scope: "" });
  if (app?.kind === "definition") return { file: app.file, line: app.definition.bodyLine, name: app.definition.name };
  const { bindings, statements } = project.module(file);
  const binding = bindings.get(attribute ?? "application") ?? bindings.get("app");
  const values = [
    ...(binding?.kind === "value" ? [binding.value] : []),
    ...statements.flatMap(({ scope, value }) => (scope === "" ? [value] : [])),
  ];
  const line =
    values.find((value) => value.kind === "call")?.line ??
    nearestCodeLine(splitLines(project.texts.get(file) ?? ""), 1);
  return { file, line, name: "<module>" };
}

const APPS = "FastAPI|Starlette|Flask|Quart|Litestar|Application|get_[aw]sgi_application";

/** The first place outside examples, docs and tests that creates an app, for when no command names the entry point. */
export function guessEntryPoint(project: Project): CodePlace | undefined {
  const [mayCreate, isApp] = [new RegExp(String.raw`(?:=|return) *[\w.]*(?:${APPS})\(`), new RegExp(`^(?:${APPS})$`)];
  for (const file of project.search.files()) {
    const isAside =
      isTest(file) || /^(?:example|demo|sample)/.test(basename(file)) || sideFolderOf(project.root, file) !== undefined;
    if (isAside || !mayCreate.test(project.texts.get(file) ?? "")) continue;
    // The text may be in a docstring, so only a statement counts.
    const { statements, functions } = project.module(file);
    const call = statements.find(({ value }) => value.kind === "call" && isApp.test(lastName(value)))?.value;
    if (call?.kind === "call")
      return { file, line: call.line, name: functionAt(functions, call.line)?.name ?? "<module>" };
  }
  return undefined;
}

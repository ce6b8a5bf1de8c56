import { posix } from "node:path";
import { functionAt } from "../../syntax/functions.js";
import { nearestCodeLine, splitLines } from "../../syntax/lines.js";
import type { CodePlace } from "./handlers.js";
import type { Project } from "./project.js";

export interface EntryPoint {
  module: string;
  /** The app or its factory. */
  attribute?: string | undefined;
}

const SERVERS = /^(?:uvicorn|gunicorn|hypercorn|granian|daphne|waitress|celery|flask|fastapi|django|debugpy)\b/;

/** What a command line starts: `gunicorn shop.main:app`, `celery -A shop`, `python -m shop`, `python run.py`. */
export function entryPointOf(command: readonly string[]): EntryPoint | undefined {
  // A shell's `-c` holds a whole command in one word.
  const words = command.flatMap((word) => word.split(/[\s=]+/)).map((word) => word.replace(/^["']|["']$/g, ""));
  const found = words.flatMap((word, index): { rank: number; entry: EntryPoint }[] => {
    const option = words[index - 1] ?? "";
    if (
      /^(?:-c|--config|-k|--worker-class|-b|--bind|--logger-class|--user|-u)$/.test(option) &&
      !/sh$|python/.test(words[index - 2] ?? "")
    )
      return [];
    const [, module, attribute] = /^([A-Za-z_][\w./]*?)(?:\.py)?:([A-Za-z_]\w*)(?:\(.*)?$/.exec(word) ?? [];
    if (module) return [{ rank: 0, entry: { module: module.replaceAll("/", "."), attribute } }];
    if (word.endsWith(".py"))
      return [
        {
          rank: 2,
          entry: {
            module: posix
              .normalize(word)
              .replace(/^\/|\.py$/g, "")
              .replaceAll("/", "."),
          },
        },
      ];
    const isModule = /^[A-Za-z_][\w.]*$/.test(word) && !SERVERS.test(word);
    const isNamed = /^(?:-A|--app|-m|--module|--wsgi)$/.test(option) || /\.[aw]sgi$/.test(word);
    return isModule && isNamed ? [{ rank: 1, entry: { module: word } }] : [];
  });
  return found.sort((a, b) => a.rank - b.rank)[0]?.entry;
}

/** Where the entry point makes its app, else its module's first statement after the imports. */
export function locateEntryPoint(
  project: Project,
  { module, attribute }: EntryPoint,
  near: string,
): CodePlace | undefined {
  // A script's absolute path starts with folders that the checkout does not have.
  const tails = module.split(".").map((_, index, parts) => parts.slice(index).join("."));
  const file = [`${module}.__main__`, ...tails].map((name) => project.fileOf(name, near)).find(Boolean);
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

/** Finds the first place outside the tests that creates an app, for when no command line names the entry point. */
export function guessEntryPoint(project: Project): CodePlace | undefined {
  const createsApp =
    /^[ \t]*\w+(?: *:[^=\n]*)? *= *(?:[\w.]+\.)?(?:FastAPI|Starlette|Flask|Quart|Application|get_[aw]sgi_application)\(/m;
  for (const [file, text] of project.texts) {
    const at = /test/.test(posix.basename(file)) ? -1 : text.search(createsApp);
    if (at < 0) continue;
    const line = text.slice(0, at).split("\n").length;
    return { file, line, name: functionAt(project.module(file).functions, line)?.name ?? "<module>" };
  }
  return undefined;
}

import { lastName } from "../../syntax/expressions.js";
import { lastPart } from "../../syntax/names.js";
import { isTest } from "./folders.js";
import type { CodePlace } from "./handlers.js";
import { modulePath } from "./modules.js";
import type { Project } from "./project.js";

export const TASK_DECORATOR = /^(?:task|shared_task|periodic_task|actor|job)$/;

/** The function behind a Celery task's name: its `name=`, else its module and its own name. */
export function findTask(project: Project, task: string): CodePlace | undefined {
  const last = lastPart(task);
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
        : `${modulePath(file).replaceAll("/", ".")}.${lastPart(definition.name)}`;
      return decorator && `.${name}`.endsWith(`.${task}`)
        ? [{ file, line: definition.bodyLine, name: definition.name }]
        : [];
    });
  return found[0];
}

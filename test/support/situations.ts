import { join } from "node:path";
import { type App, fixture, lineOf, type Service } from "./service.js";

/** The fixture of awkward code. It logs nothing, so whatever is in its log is podbreak's doing. */
export const SITUATIONS: App = {
  folder: fixture("situations"),
  command: ["python", "routes.py", "{host}", "{port}"],
  workers: 1,
};

/** The line of an app's `routes.py` that ends with `# mark: NAME`. */
export function mark(name: string, app: App = SITUATIONS): { file: string; line: number } {
  const file = join(app.folder, "routes.py");
  return { file, line: lineOf(file, `# mark: ${name}`) };
}

export const at = (name: string, app?: App) => `routes.py:${mark(name, app).line}`;

export const answerTo = async (service: Service, path: string) => JSON.parse((await service.get(path)).body);

import { join } from "node:path";
import { dockerLack } from "./docker.js";
import type { Python } from "./pythons.js";
import type { Lack } from "./requirements.js";
import { type App, fixture, markIn, type Service, startContainer, startLocal } from "./service.js";

/** The fixture of awkward code. It logs nothing, so whatever is in its log is podbreak's doing. */
export const SITUATIONS: App = {
  folder: fixture("situations"),
  command: ["python", "routes.py", "{host}", "{port}"],
  workers: 1,
};

const uvicorn = [
  "python",
  "-m",
  "uvicorn",
  "routes:app",
  "--host",
  "{host}",
  "--port",
  "{port}",
  "--log-level",
  "warning",
];
export const QUOTES: App = { folder: fixture("quotes"), command: uvicorn, workers: 1 };
/** It needs a `DATABASE_URL`. */
export const LEDGER: App = { folder: fixture("ledger"), command: uvicorn, workers: 1 };
/** It needs Django and REST framework. */
export const BOOKSHOP: App = {
  folder: fixture("bookshop"),
  command: ["python", "-m", "gunicorn", "wsgi", "--bind", "{host}:{port}", "--access-logfile", "-"],
  workers: 1,
};

/** The line of an app's `routes.py` that ends with `# mark: NAME`. */
export function mark(name: string, app: App = SITUATIONS): { file: string; line: number } {
  return markIn(join(app.folder, "routes.py"), name);
}

export const at = (name: string, app?: App) => `routes.py:${mark(name, app).line}`;

export const answerTo = async (service: Service, path: string) => JSON.parse((await service.get(path)).body);

export interface Host {
  name: string;
  lack: Lack;
  start(): Promise<Service>;
}

export function onThisMachine({ version, lack, path }: Python): Host {
  return { name: `Python ${version}`, lack, start: () => startLocal({ app: SITUATIONS, python: path }) };
}

export const IN_A_CONTAINER: Host = {
  name: "a container",
  lack: dockerLack,
  start: () => startContainer({ app: SITUATIONS }),
};

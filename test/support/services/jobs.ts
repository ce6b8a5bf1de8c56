import { join } from "node:path";
import { type App, fixture, markIn } from "./apps.js";

/** `/job/WAY` runs a job in a child process. */
export const JOBS: App = {
  folder: fixture("jobs"),
  command: ["python", "-m", "gunicorn", "routes:app", "--bind", "{host}:{port}"],
  workers: 1,
};

export const placeOf = (mark: string) => `jobs.py:${markIn(join(JOBS.folder, "jobs.py"), mark).line}`;

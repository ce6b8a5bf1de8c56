import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "../lab.js";

export interface App {
  /** The local folder with its code. */
  folder: string;
  /** Run in that folder. `{host}` and `{port}` are filled in; locally, so is a first word of `python`. */
  command: readonly string[];
  /** How many processes answer `GET /health` with their own `X-Worker-Pid`. With 0, nothing is waited for. */
  workers: number;
}

export const fixture = (name: string) => join(REPOSITORY, "test/fixtures", name);

/** The flag of `docker run` for one of the profiles in the fixture `seccomp`. */
export const seccomp = (profile: string) => `--security-opt=seccomp=${fixture(`seccomp/${profile}.json`)}`;

function gunicorn(folder: string, application: string, ...flags: string[]): App {
  const usual = ["--bind", "{host}:{port}", "--workers", "2", "--access-logfile", "-"];
  return { folder, command: ["python", "-m", "gunicorn", application, ...usual, ...flags], workers: 2 };
}

const UVICORN = ["python", "-m", "uvicorn", "routes:app", "--host", "{host}", "--port", "{port}"];
export const UVICORN_WORKER = ["--worker-class", "uvicorn.workers.UvicornWorker"];

/** All but the shop serve `/health`, `/sync/N`, `/fail` and `/sleep/SECONDS` from `routes.py`; FastAPI adds `/async/N`. */
export const APPS = {
  shop: gunicorn(join(REPOSITORY, "images/shop"), "shop.main:app", ...UVICORN_WORKER),
  uvicorn: { folder: fixture("fastapi-routes"), command: UVICORN, workers: 1 },
  uvicornWorkers: { folder: fixture("fastapi-routes"), command: [...UVICORN, "--workers", "2"], workers: 2 },
  gunicornUvicorn: gunicorn(fixture("fastapi-routes"), "routes:app", ...UVICORN_WORKER),
  gunicornSync: gunicorn(fixture("flask-routes"), "routes:app"),
  gunicornThreads: gunicorn(fixture("flask-routes"), "routes:app", "--worker-class", "gthread", "--threads", "8"),
  stdlib: { folder: fixture("stdlib-server"), command: ["python", "routes.py", "{host}", "{port}"], workers: 1 },
} satisfies Record<string, App>;

export interface AppOptions {
  app: App;
  /** Appended to the app's command, such as `["--timeout", "5"]`. */
  args?: readonly string[];
  env?: Record<string, string>;
}

export function commandOf({ app, args = [] }: AppOptions, host: string, port: number): string[] {
  return [...app.command, ...args].map((word) => word.replaceAll("{host}", host).replaceAll("{port}", `${port}`));
}

/** The number of the one line that ends with the text, such as `# mark: sync`. */
export function lineOf(file: string, ending: string): number {
  const lines = readFileSync(file, "utf8").split(/\r?\n/);
  const [line, ...others] = lines.flatMap((text, index) => (text.endsWith(ending) ? [index + 1] : []));
  if (line === undefined || others.length > 0) throw new Error(`Not exactly one line of ${file} ends with ${ending}`);
  return line;
}

/** The line of a Python file that ends with `# mark: NAME`. */
export const markIn = (file: string, name: string) => ({ file, line: lineOf(file, `# mark: ${name}`) });

const pricing = join(APPS.shop.folder, "shop/pricing.py");

/** The shop's planted bug: at that line, `covered_cents` is 0. */
export const SHOP_BUG = {
  path: "/orders/7",
  file: pricing,
  line: lineOf(pricing, "min(coupon.cents / covered_cents, 1)"),
  function: "discounted_prices",
};

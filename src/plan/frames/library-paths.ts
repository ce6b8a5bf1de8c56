import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { installedPackage, isApplicationModule } from "../../inspect/source/libraries.js";
import { below } from "../../inspect/source/paths.js";
import { modulePath } from "../code/modules.js";
import type { Project } from "../code/project.js";
import type { TracebackFrame } from "../log/tracebacks/logged-exception.js";

/** The packages that services' tracebacks mostly pass through. Names that an application's folder may have are left out. */
const WELL_KNOWN = new Set(
  `aiohttp anyio asgiref asyncio asyncpg billiard boto3 botocore celery click concurrent ddtrace django eventlet fastapi
  flask flask_restful flask_restx gevent granian gunicorn httpcore httpx hypercorn importlib jinja2 kombu litestar
  marshmallow multiprocessing numpy opentelemetry pandas psycopg psycopg2 pydantic pymongo pymysql quart redis requests
  rest_framework sanic sentry_sdk sqlalchemy starlette tornado urllib3 uvicorn waitress werkzeug`.split(/\s+/),
);
/** Sentry gives the standard library's files relative to its folder, as it does the application's. */
const RELATIVE_STANDARD =
  /^(?:(?:json|http|urllib|logging|email|sqlite3)\/\w+|__init__|contextlib|threading|functools|socket|ssl|runpy|subprocess|_strptime|uuid)\.py$/;
/** Below these, a folder such as `django` is where a project was deployed. */
const DEPLOYMENTS = /^\/(?:home|Users|srv|opt|var\/www)\/$/;
const APPLICATION_FOLDER = /(?:^|\/)(?:app|src|code|task|srv|workspace)\/$|^$/;
const LIBRARY_FOLDER =
  /\.(?:egg|whl)\/|\/(?:\.?deps|_vendor|third_?party|py(?:thon)?[_-]?libs?)\/|^\/(?:opt\/python|var\/runtime)\//;
const VENDORED = /^(?:_vendor|vendored|third_?party|__pypackages__)$/;

/**
 * Tells which frames are a library's by their paths alone, also outside `site-packages`. A well-known package, or a
 * dependency, shows the folder that libraries were installed in. The other packages there count as libraries too. With
 * no checkout, a folder such as `/app` is exempt from that, since the application may be in it.
 */
export function libraryTest(
  frames: readonly TracebackFrame[],
  hasCheckout: boolean,
  isDependency: (name: string) => boolean = () => false,
): (file: string) => boolean {
  const installed = new Set(frames.map(({ file }) => installedPackage(file)));
  const folderOf = (file: string): string | undefined => {
    const parts = file.split("/").slice(0, -1);
    const folders = parts.flatMap((part, at) =>
      !installed.has(part) && (WELL_KNOWN.has(part) || isDependency(part))
        ? [
            parts
              .slice(0, at)
              .map((each) => `${each}/`)
              .join(""),
          ]
        : [],
    );
    return folders.find((folder) => !DEPLOYMENTS.test(folder));
  };
  const folders = new Set(frames.flatMap(({ file }) => (isApplicationModule(file) ? (folderOf(file) ?? []) : [])));
  const shared = [...folders].filter((folder) => hasCheckout || !APPLICATION_FOLDER.test(folder));
  return (file) =>
    !isApplicationModule(file) ||
    RELATIVE_STANDARD.test(file) ||
    LIBRARY_FOLDER.test(file) ||
    folderOf(file) !== undefined ||
    shared.some(
      (folder) =>
        (folder === "" ? !file.startsWith("/") : file.startsWith(folder)) && file.includes("/", folder.length),
    );
}

/** Tests whether the application imports a top-level package that it does not have itself. */
export function dependencyTest(project: Project): (name: string) => boolean {
  const known = new Map<string, boolean>();
  const isImported = (name: string) => {
    const statement = new RegExp(`^\\s*(?:from|import) ${name}\\b`, "m");
    return project.search.containing([`from ${name}`, `import ${name}`]).some(([, text]) => statement.test(text));
  };
  return (name) => {
    const isDependency =
      known.get(name) ??
      (/^\w+$/.test(name) &&
        isImported(name) &&
        ![...project.texts.keys()].some((file) =>
          modulePath(file).slice(project.root.length).split("/").includes(name),
        ));
    known.set(name, isDependency);
    return isDependency;
  };
}

/** Whether a file of the checkout is a copy of a library: vendored, or put there by `pip install --target`. */
export function isVendored(root: string, file: string): boolean {
  const parts = below(root, file)?.split("/") ?? [];
  return parts.some((part, at) => {
    const path = join(root, ...parts.slice(0, at + 1));
    const beside = namesIn(dirname(path));
    const name = part.replace(/\.py$/, "").toLowerCase();
    const isInPackage = beside.includes("__init__.py");
    if (VENDORED.test(part) || (parts[at - 1] === "vendor" && !isInPackage && at < parts.length - 1)) return true;
    const distributions = beside.filter((each) => each.endsWith(".dist-info"));
    if (distributions.some((each) => each.toLowerCase().startsWith(`${name}-`))) return true;
    const isInLibraries = distributions.length > 0 || /^(?:_?libs?|deps|vendor|packages)$/.test(parts[at - 1] ?? "");
    return isInLibraries && WELL_KNOWN.has(part) && namesIn(path).includes("__init__.py");
  });
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

import { posix } from "node:path";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import type { SourceMap } from "../../inspect/source/source-map.js";
import { interpreterArguments, type Program } from "./program.js";
import { pytestRoot } from "./pytest-root.js";
import type { LaunchSite } from "./site.js";

/** A program in the terms of the site that it runs at. */
export interface Invocation {
  command: string[];
  cwd: string;
  sources: SourceMap;
}

/** Refuses what could not run. It starts nothing. */
export async function resolveInvocation(program: Program, site: LaunchSite, signal: AbortSignal): Promise<Invocation> {
  const { kind, subject, args } = program;
  const locate = (paths: string[], cwd: string) => site.relay.call("locate", { paths, cwd }, signal);
  const isThere = async (path: string) => (await locate([path], "/")).paths[0] ?? undefined;

  let cwd = posix.resolve("/", site.own?.cwd ?? site.workingDir, program.cwd ?? ".");
  if ((await isThere(cwd)) !== "folder")
    throw missing(`${cwd} is not a folder`, site, `Check ${mention.argument("cwd")}.`);
  if (kind === "command") {
    return { command: [...(site.own?.command ?? []), ...args], cwd, sources: await site.map([cwd]) };
  }

  const pythons = program.pythonBin ? [program.pythonBin] : site.pythons;
  const { paths, own } = await locate(pythons, cwd);
  const found = pythons.find((_, index) => paths[index] === "program");
  if (program.pythonBin && !found)
    throw missing(`${program.pythonBin} is not a program`, site, `Check ${mention.setting("python_bin")}.`);
  const python = found?.includes("/") ? posix.resolve(cwd, found) : (found ?? own);
  if (kind === "module" || kind === "code") {
    const command = [python, ...interpreterArguments(program), ...args];
    return { command, cwd, sources: await site.map([cwd]) };
  }

  const [named = "", ...selectors] = kind === "pytest" ? subject.split("::") : [subject];
  let path = posix.resolve(cwd, named);
  if (!(await isThere(path))) {
    const counterpart = site.isLocal ? undefined : await (await site.map([cwd])).toRemote(named, 1).catch(() => {});
    if (!counterpart) throw missing(`${path} does not exist`, site, `The path is relative to ${cwd}.`);
    path = counterpart.file;
  }
  const folder = (await isThere(path)) === "folder" ? path : posix.dirname(path);
  if (kind === "script") {
    const script = path === posix.resolve(cwd, named) && !named.startsWith("-") ? named : path;
    return { command: [python, script, ...args], cwd, sources: await site.map(unique(cwd, folder)) };
  }
  if (program.cwd === undefined) cwd = (await pytestRoot(site.relay, folder)) ?? cwd;
  const node = [posix.relative(cwd, path) || ".", ...selectors].join("::");
  return {
    command: [python, ...interpreterArguments({ kind, subject: node }), ...args],
    cwd,
    sources: await site.map(unique(cwd, folder)),
  };
}

const unique = (...folders: string[]) => [...new Set(folders)];

function missing(problem: string, site: LaunchSite, hint: string): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", `${problem}${site.isLocal ? "" : ` in ${site.name}`}.`, { hint });
}

import { join } from "node:path";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { inspect } from "../../inspect/inspection.js";
import type { CheckoutOptions } from "../../inspect/mapping.js";
import { below } from "../../inspect/source/paths.js";
import { SourceMap } from "../../inspect/source/source-map.js";
import { interpreterGuesses, isInterpreter } from "../../link/interpreters.js";
import type { Relay } from "../../link/relay.js";
import { startHelperRelay, startRelay } from "../../link/start.js";
import type { Copy, Instance } from "../../runtime/instance.js";
import { localClient } from "../../runtime/local/client.js";
import { withCode } from "./code-string.js";
import type { Program } from "./program.js";

/** Where a program runs: this machine, a container, or a copy of one. Closing its relay releases it. */
export interface LaunchSite {
  name: string;
  relay: Relay;
  workingDir: string;
  /** Interpreters to prefer to the relay's own, if they exist. */
  pythons: string[];
  /** In a copy: how to run the command of the original container. */
  own?: Copy["own"];
  /** A remark for the user on how the copy was made. */
  note?: string;
  /** Whether its files are this machine's. */
  isLocal: boolean;
  /** `folders` are those that the program runs in and from. */
  map(folders: readonly string[]): Promise<SourceMap>;
}

export async function onThisMachine(
  program: Program,
  checkout: CheckoutOptions,
  signal: AbortSignal,
): Promise<LaunchSite> {
  const [self] = await localClient.resolve({ pid: process.pid }, signal);
  if (!self) throw new Error("This process was not found.");
  const instance = { ...self, name: "local", config: { ...self.config, command: [] } };
  const relay = await startRelay(instance, program.pythonBin, signal);
  const { root, explicit } = checkout;
  const environments = [process.env.VIRTUAL_ENV ?? [], ".venv", "venv", join(root, ".venv"), join(root, "venv")].flat();
  return {
    name: instance.name,
    relay,
    workingDir: root,
    pythons: environments.map((folder) => join(folder, "bin/python")),
    isLocal: true,
    map(folders) {
      // Code that is run from outside the checkout is the user's own too.
      const roots = new Set([root, ...folders.filter((folder) => folder !== "/" && below(root, folder) === undefined)]);
      const same = [...roots].map((folder) => ({ local_root: folder, remote_root: folder }));
      const hints = { importPath: folders, workingDirs: folders, runningFiles: [], mounts: [] };
      return SourceMap.derive({ root, explicit: [...explicit, ...same], remote: withCode(relay, program), hints });
    },
  };
}

export async function inInstance(
  instance: Instance,
  program: Program,
  checkout: CheckoutOptions,
  signal: AbortSignal,
): Promise<LaunchSite> {
  return siteOf(instance, await startRelay(instance, program.pythonBin, signal), program, checkout, signal);
}

export async function inCopyOf(
  instance: Instance,
  program: Program,
  checkout: CheckoutOptions,
  signal: AbortSignal,
): Promise<LaunchSite> {
  const { copy, relay } = await startCopy(instance, program.pythonBin, signal);
  const { command, cwd: workingDir } = copy.own;
  const config = { ...instance.config, command, workingDir };
  return {
    ...(await siteOf({ ...instance, name: copy.name, config }, relay, program, checkout, signal)),
    own: copy.own,
    note: copy.stream.note,
  };
}

export function requireCopyable({ name, startCopy }: Instance): void {
  if (startCopy) return;
  throw new PodbreakError("INVALID_ARGUMENT", `${name} cannot be copied.`, { hint: "Name a container or a pod." });
}

/** One guess at a time, since each makes a container. */
async function startCopy(instance: Instance, pythonBin: string | undefined, signal: AbortSignal) {
  requireCopyable(instance);
  const absent = new Error("The image has no such interpreter.");
  const tried: string[] = [];
  for await (const guesses of interpreterGuesses(instance, pythonBin, signal)) {
    for (const python of guesses.filter((guess) => !guess.startsWith("/proc/"))) {
      let copy: Copy | undefined;
      const start = async (command: readonly string[]) => {
        copy = await instance.startCopy?.(command, signal);
        if (!copy) throw absent;
        return copy.stream;
      };
      const relay = await startHelperRelay(start, python, instance.name, signal).catch((error) => {
        if (error !== absent) throw error;
      });
      if (copy && relay) return { copy, relay };
      tried.push(python);
    }
  }
  throw new PodbreakError("NO_PYTHON", `No Python interpreter was found in the image of ${instance.name}.`, {
    hint: `If it has one in an unusual place, pass its path as ${mention.setting("python_bin")}.`,
    details: { tried },
  });
}

async function siteOf(
  instance: Instance,
  relay: Relay,
  program: Program,
  checkout: CheckoutOptions,
  signal: AbortSignal,
): Promise<LaunchSite> {
  const inspection = await inspect(instance, relay, signal).catch(async (error) => {
    await relay.close();
    throw error;
  });
  // The service's own interpreter has its packages, and may be in an environment that is not on the PATH.
  const words = [...(inspection.workers[0]?.argv ?? []), ...instance.config.command];
  const besideScripts = words.flatMap((word) => /^((?!\/usr\/)\/.+\/bin)\/[^/]+$/.exec(word)?.[1] ?? []);
  return {
    name: instance.name,
    relay,
    workingDir: inspection.workingDir,
    pythons: [...words.filter(isInterpreter), ...besideScripts.map((folder) => `${folder}/python`)],
    isLocal: false,
    async map(folders) {
      const { mounts, buildContext } = instance.config;
      const importPath = [...new Set([...folders, ...(await inspection.installation).importPath])];
      const workingDirs = [...new Set([...folders, inspection.workingDir])];
      const hints = { importPath, workingDirs, runningFiles: [], mounts, buildContext };
      return SourceMap.derive({ ...checkout, remote: withCode(relay, program), hints });
    },
  };
}

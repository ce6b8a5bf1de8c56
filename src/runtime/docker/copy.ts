import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import type { ContainerCreateOptions, ContainerInspectInfo } from "dockerode";
import { messageOf, PodbreakError } from "../../errors.js";
import type { Copy } from "../instance.js";
import { saysProgramIsMissing } from "../missing-program.js";
import { createLike } from "./create.js";
import { containerName, type Engine } from "./engine.js";
import { execStream } from "./stream.js";

/** The command is the copy's main process, so the engine removes the copy when that ends, whatever became of podbreak. */
export async function startCopy(
  engine: Engine,
  original: ContainerInspectInfo,
  command: readonly string[],
  signal: AbortSignal,
): Promise<Copy | undefined> {
  const name = `${containerName(original)}-podbreak-${randomBytes(3).toString("hex")}`;
  const { container: copy, note } = await createLike(engine, original, command, { name, ...settingsOf(original) });
  const remove = async () => {
    // The removal fails if the copy is already removing itself, so that is waited for instead.
    await copy.remove({ force: true, v: true }).catch(() => copy.wait({ condition: "removed" }).catch(() => {}));
  };
  try {
    for (const network of furtherNetworks(original)) {
      await engine.ask((docker) => docker.getNetwork(network).connect({ Container: copy.id }), signal);
    }
    const connection = await engine.attach(copy.id, signal);
    const stream = { ...execStream(connection, remove), note };
    await engine
      .ask(() => copy.start(), signal)
      .catch((error) => {
        connection.destroy();
        throw error;
      });
    const own = { command: [original.Path, ...(original.Args ?? [])], cwd: original.Config.WorkingDir || "/" };
    return { name, stream, own };
  } catch (error) {
    await remove();
    signal.throwIfAborted();
    if (saysProgramIsMissing(messageOf(error))) return undefined;
    throw new PodbreakError("TARGET_NOT_RUNNING", `The copy did not start. ${messageOf(error)}`, {
      hint: "It needs the original's networks, volumes and devices.",
      cause: error,
    });
  }
}

/** The copy joins the original's networks, but without its aliases and published ports, so it gets no traffic. */
function settingsOf(original: ContainerInspectInfo) {
  const { Config, HostConfig } = original;
  return {
    Env: Config.Env,
    User: Config.User,
    WorkingDir: Config.WorkingDir,
    HostConfig: {
      ...HostConfig,
      RestartPolicy: { Name: "no" },
      PortBindings: {},
      PublishAllPorts: false,
      ContainerIDFile: "",
      // Podman reports 0 where none was set, and on cgroup v2 refuses any value.
      MemorySwappiness: HostConfig.MemorySwappiness || undefined,
      Binds: [...(HostConfig.Binds ?? []), ...anonymousVolumes(original)],
    },
  } satisfies ContainerCreateOptions;
}

/**
 * `HostConfig` has every mount except anonymous volumes. `VolumesFrom` would bring them all, but fails on a tmpfs
 * mount.
 */
function anonymousVolumes({ Mounts, HostConfig }: ContainerInspectInfo): string[] {
  const declared = [
    ...(HostConfig.Binds ?? []).map((bind) => bind.split(":")[1]),
    ...(HostConfig.Mounts ?? []).map(({ Target }) => Target),
  ].map((path = "") => posix.resolve("/", path));
  return Mounts.filter(({ Type, Destination }) => Type === "volume" && !declared.includes(Destination)).map(
    ({ Name, Destination, RW }) => `${Name}:${Destination}:${RW ? "rw" : "ro"}`,
  );
}

function furtherNetworks({ HostConfig: { NetworkMode: mode }, NetworkSettings }: ContainerInspectInfo): string[] {
  const first = mode === "default" ? "bridge" : mode;
  return Object.entries(NetworkSettings.Networks ?? {})
    .filter(([name, { NetworkID }]) => name !== first && NetworkID !== first)
    .map(([name]) => name);
}

import type { ContainerInspectInfo } from "dockerode";
import { parseEnvironment } from "../environment.js";
import type { HealthProbe, Instance, InstanceConfig } from "../instance.js";
import { buildContextOf } from "./compose.js";
import { startCopy } from "./copy.js";
import { containerName, type Engine } from "./engine.js";
import { limitsOf, requireRoomToExec } from "./headroom.js";
import { startHelper, sweepHelpers } from "./helper.js";
import { containerLogs } from "./logs.js";
import { whenStopping } from "./stopping.js";
import { execStream } from "./stream.js";

export async function containerInstance(engine: Engine, info: ContainerInspectInfo): Promise<Instance> {
  const { Id: id, State: state } = info;
  const name = containerName(info);
  return {
    id: `${id}@${state.StartedAt}`,
    name,
    state: state.Paused ? "paused" : state.Restarting ? "crashing" : state.Running ? "running" : "stopped",
    status: state.Status === "exited" ? `exited (${state.ExitCode})` : state.Status,
    config: await configOf(info, engine.isLocal),
    notes: [],
    howToUnpause: `Run \`docker unpause ${name}\`.`,
    logs: (options, signal) =>
      containerLogs(engine, { id, name, tty: info.Config.Tty, startedAt: state.StartedAt }, options, signal),
    startHelper: (command, signal) => startHelper(engine, info, command, signal),
    startCopy: (command, signal) => startCopy(engine, info, command, signal),
    whenStopping: (signal) => whenStopping(engine, info, signal),
    sweepHelpers: (signal) => sweepHelpers(engine, id, signal),

    async exec(command, signal) {
      const roomFound = await requireRoomToExec(engine, info, name, signal);
      const attached = { AttachStdin: true, AttachStdout: true, AttachStderr: true };
      const exec = await engine.ask(
        (docker) => docker.getContainer(id).exec({ Cmd: [...command], ...attached }),
        signal,
      );
      return { ...execStream(await engine.ask(() => exec.start({ hijack: true, stdin: true }), signal)), roomFound };
    },

    async commandLines(signal) {
      const table: { Titles: string[]; Processes: string[][] | null } = await engine.ask(
        (docker) => docker.getContainer(id).top(),
        signal,
      );
      const isMain = (row: string[]) => Number(row[table.Titles.indexOf("PID")] === String(state.Pid));
      return (table.Processes ?? []).toSorted((a, b) => isMain(b) - isMain(a)).flatMap((row) => row.at(-1) ?? []);
    },
  };
}

async function configOf(info: ContainerInspectInfo, isLocal: boolean): Promise<InstanceConfig> {
  const { Config: config } = info;
  const binds = isLocal ? info.Mounts.filter((mount) => mount.Type === "bind") : [];
  const ports = Object.entries({ ...config.ExposedPorts, ...info.NetworkSettings.Ports });
  return {
    image: config.Image,
    command: [info.Path, ...(info.Args ?? [])],
    workingDir: config.WorkingDir || "/",
    env: parseEnvironment(config.Env ?? []),
    // Docker Desktop reports a Mac's folders below /host_mnt.
    mounts: binds.map((mount) => ({ local: mount.Source.replace(/^\/host_mnt(?=\/)/, ""), remote: mount.Destination })),
    buildContext: await buildContextOf(config.Labels ?? {}),
    ports: ports
      .filter(([name]) => name.endsWith("/tcp"))
      .map(([name]) => ({
        container: Number.parseInt(name, 10),
        published: Number(info.NetworkSettings.Ports?.[name]?.[0]?.HostPort) || undefined,
      })),
    ownsPid1: ["", "private"].includes(info.HostConfig.PidMode ?? ""),
    limits: limitsOf(info),
    probes: healthCheckOf(config.Healthcheck),
  };
}

function healthCheckOf(check: ContainerInspectInfo["Config"]["Healthcheck"]): HealthProbe[] {
  if (!check?.Test?.length || check.Test[0] === "NONE") return [];
  // Where a setting is zero or missing, Docker takes 30 s, or 3 retries.
  const seconds = (nanoseconds?: number) => (nanoseconds ? nanoseconds / 1e9 : 30);
  const timing = {
    periodS: seconds(check.Interval),
    timeoutS: seconds(check.Timeout),
    failureThreshold: check.Retries || 3,
  };
  return [{ kind: "healthcheck", handler: "exec", ...timing }];
}

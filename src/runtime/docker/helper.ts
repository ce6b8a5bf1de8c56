import type { ContainerInspectInfo, HostConfig, MountSettings } from "dockerode";
import { PodbreakError } from "../../errors.js";
import type { ExecStream, SweptContainers } from "../instance.js";
import { createLike, HELPER_LABEL } from "./create.js";
import { containerName, type Engine } from "./engine.js";
import { execStream } from "./stream.js";

/** Starts a container that can trace the target's processes and no others. It removes itself when its input ends. */
export async function startHelper(
  engine: Engine,
  target: ContainerInspectInfo,
  command: readonly string[],
  signal: AbortSignal,
): Promise<ExecStream> {
  await requireSameRun(engine, target, signal);
  const { container: helper, note } = await createLike(engine, target, command, {
    User: "0:0",
    WorkingDir: "/",
    HostConfig: {
      ...(engine.isPodman ? sharingOnPodman(target) : sharingOnDocker(target)),
      NetworkMode: "none",
      ReadonlyRootfs: true,
      CapDrop: ["ALL"],
      CapAdd: ["SYS_PTRACE", "DAC_OVERRIDE"],
    },
  });
  const remove = () => helper.remove({ force: true }).catch(() => {}); // it may have removed itself
  try {
    const stream = execStream(await engine.attach(helper.id, signal), remove);
    await engine.ask(() => helper.start(), signal);
    await requireSameRun(engine, target, signal);
    return { ...stream, note };
  } catch (error) {
    await remove();
    throw error;
  }
}

/**
 * Shares the target's PID namespace and volumes. An AppArmor profile lets a process trace only those of the same
 * profile.
 */
function sharingOnDocker(target: ContainerInspectInfo): HostConfig {
  const { Id, AppArmorProfile: profile, Mounts } = target;
  return {
    PidMode: `container:${Id}`,
    SecurityOpt: profile && profile !== "docker-default" ? [`apparmor=${profile}`] : [],
    // `VolumesFrom` fails on a tmpfs mount.
    ...(Mounts.some(({ Type }) => Type === "tmpfs")
      ? { Mounts: readOnlyMounts(target) }
      : { VolumesFrom: [`${Id}:ro`] }),
  };
}

/**
 * With `container:`, Podman would make the helper a dependant of the target. That is refused for a member of a pod, and
 * makes `podman rm` refuse the target. So the namespace is joined by its path, which does not bring the SELinux
 * label along. That is set separately.
 */
function sharingOnPodman({ Id, State, AppArmorProfile, ProcessLabel }: ContainerInspectInfo): HostConfig {
  const label = /^(?<user>.+?):(?<role>.+?):(?<type>.+?):(?<level>.+)$/.exec(ProcessLabel)?.groups;
  const selinux = label ? Object.entries(label).map(([part, value]) => `${part}:${value}`) : ["disable"];
  return {
    PidMode: `ns:/proc/${State.Pid}/ns/pid`,
    SecurityOpt: [`apparmor=${AppArmorProfile || "unconfined"}`, ...selinux.map((each) => `label=${each}`)],
    VolumesFrom: [`${Id}:ro`],
  };
}

function readOnlyMounts({ Mounts, HostConfig }: ContainerInspectInfo): MountSettings[] {
  return Mounts.flatMap(({ Type, Name, Source, Destination: Target }) => {
    if (Type !== "bind" && Type !== "volume") return [];
    const declared = HostConfig.Mounts?.find((mount) => mount.Target === Target);
    return [{ ...declared, Type, Source: Name || declared?.Source || Source, Target, ReadOnly: true }];
  });
}

/**
 * Once the target has stopped, its pid may belong to another process, and the pids that podbreak knows mean nothing.
 */
async function requireSameRun(engine: Engine, target: ContainerInspectInfo, signal: AbortSignal): Promise<void> {
  const { State } = await engine.inspect(target.Id, signal);
  if (State.Running && State.StartedAt === target.State.StartedAt) return;
  throw new PodbreakError("TARGET_NOT_RUNNING", `${containerName(target)} has stopped or restarted.`, {
    hint: "Try again once it runs.",
  });
}

/** A helper stays only if podbreak was killed between creating and starting it, or if it was frozen. */
export async function sweepHelpers(engine: Engine, targetId: string, signal: AbortSignal): Promise<SweptContainers> {
  const filters = { label: [`${HELPER_LABEL}=${targetId}`] };
  const outcome: SweptContainers = { removed: [], remaining: [] };
  for (const { Id, State } of await engine.ask((docker) => docker.listContainers({ all: true, filters }), signal)) {
    const name = `The helper container ${Id.slice(0, 12)}`;
    if (State === "running" || State === "removing") {
      outcome.remaining.push(`${name}, which removes itself when its session ends.`);
    } else {
      await engine.ask((docker) => docker.getContainer(Id).remove({ force: true }), signal);
      outcome.removed.push(`${name}.`);
    }
  }
  return outcome;
}

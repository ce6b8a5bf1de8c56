import type { ExecStream } from "../instance.js";
import { LABELS } from "./compose.js";
import type { Engine } from "./engine.js";
import { execStream } from "./stream.js";

export const HELPER_LABEL = "podbreak.helper";

/** It can trace the target's processes and nothing else, and it removes itself when its input ends. */
export async function startHelper(
  engine: Engine,
  target: { id: string; imageId: string },
  command: readonly string[],
  signal: AbortSignal,
): Promise<ExecStream> {
  // The abort signal is not passed: a container that is created and never started would stay.
  const helper = await engine.ask(
    (docker) =>
      docker.createContainer({
        Image: target.imageId,
        Entrypoint: [...command],
        Cmd: [],
        User: "0:0",
        WorkingDir: "/",
        // Compose would count it as a replica by the labels that it inherits from the image.
        Labels: { [HELPER_LABEL]: target.id, [LABELS.project]: "", [LABELS.service]: "" },
        Healthcheck: { Test: ["NONE"] },
        OpenStdin: true,
        StdinOnce: true,
        AttachStdin: true,
        HostConfig: {
          AutoRemove: true,
          PidMode: `container:${target.id}`,
          VolumesFrom: [`${target.id}:ro`],
          NetworkMode: "none",
          ReadonlyRootfs: true,
          CapDrop: ["ALL"],
          CapAdd: ["SYS_PTRACE", "DAC_OVERRIDE"],
          LogConfig: { Type: "none", Config: {} },
        },
      }),
    AbortSignal.timeout(60_000),
  );
  const remove = () => helper.remove({ force: true }).catch(() => {}); // it may have removed itself
  try {
    const stream = execStream(await engine.attach(helper.id, signal), remove);
    await engine.ask(() => helper.start(), signal);
    return stream;
  } catch (error) {
    await remove();
    throw error;
  }
}

/** A helper stays only if podbreak was killed between creating and starting it, or if it was frozen. */
export async function sweepHelpers(engine: Engine, targetId: string, signal: AbortSignal) {
  const filters = { label: [`${HELPER_LABEL}=${targetId}`] };
  const outcome = { removed: [] as string[], remaining: [] as string[] };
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

import type { Container, ContainerCreateOptions, ContainerInspectInfo } from "dockerode";
import { hasCode, PodbreakError } from "../../errors.js";
import { LABELS } from "./compose.js";
import { containerName, type Engine } from "./engine.js";

/** Marks a helper or a copy. Its value is the id of the original. */
export const HELPER_LABEL = "podbreak.helper";

const CREATE_MS = 60_000;

/**
 * Creates a container from the original's image that runs `command`, and removes itself when its input ends.
 *
 * The containerd store drops an image when a build takes its name, even while containers run from it. The image that
 * has the name now is used then, and `note` says so.
 */
export async function createLike(
  engine: Engine,
  original: ContainerInspectInfo,
  command: readonly string[],
  settings: ContainerCreateOptions,
): Promise<{ container: Container; note?: string }> {
  const options: ContainerCreateOptions = {
    ...settings,
    Entrypoint: [...command],
    Cmd: [],
    // Compose would count it as a replica by the labels that it inherits from the image.
    Labels: { [HELPER_LABEL]: original.Id, [LABELS.project]: "", [LABELS.service]: "" },
    Healthcheck: { Test: ["NONE"] },
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    HostConfig: { ...settings.HostConfig, AutoRemove: true, LogConfig: { Type: "none", Config: {} } },
  };
  // The caller's signal is not used, since a container whose id never arrives could be neither started nor removed.
  const from = (Image: string) =>
    engine
      .ask((docker) => docker.createContainer({ ...options, Image }), AbortSignal.timeout(CREATE_MS))
      .catch((error) => {
        if (!hasCode(error, "TARGET_NOT_FOUND") || !/no such image/i.test(error.message)) throw error;
      });

  const exact = await from(original.Image);
  if (exact) return { container: exact };
  const name = original.Config.Image;
  const gone = `The engine no longer has the image that ${containerName(original)} was made from`;
  const container = await from(name);
  if (container) return { container, note: `${gone}, so podbreak's container uses today's ${name}, which may differ.` };
  throw new PodbreakError("TARGET_NOT_FOUND", `${gone}, nor any named ${name}.`, {
    hint: `Build or pull ${name} again.`,
  });
}

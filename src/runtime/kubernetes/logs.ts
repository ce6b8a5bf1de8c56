import { hasCode, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import type { LogLine, LogOptions } from "../instance.js";
import { timestampedLines } from "../log-lines.js";
import type { Api } from "./api.js";
import { type Pod, podRequest } from "./pod.js";

/** What the kubelet sends, with status 200 and no timestamp, once it has collected the container. */
const COLLECTED = "unable to retrieve container logs for ";

/** Between the runs of a crashing container, the kubelet gives the last run's logs even without `previous`. */
export async function* podLogs(
  api: Api,
  pod: Pod,
  container: string,
  { tail, since, follow, previous }: LogOptions,
  signal: AbortSignal,
): AsyncGenerator<LogLine> {
  const noEarlierRun = () =>
    new PodbreakError("TARGET_NOT_FOUND", `Pod ${pod.metadata.name} keeps no earlier run of "${container}".`, {
      hint: `Leave out ${mention.argument("previous")}. Kubernetes keeps only the run before the last restart.`,
    });
  const query = { container, timestamps: true, tailLines: tail, sinceTime: since?.toISOString(), follow, previous };
  const response = await api.stream({ ...podRequest(pod, "log"), query }, signal).catch((error: unknown) => {
    throw hasCode(error, "INVALID_ARGUMENT") && error.message.includes("previous terminated") ? noEarlierRun() : error;
  });
  // The server drops the fraction of a second from `sinceTime`.
  const earliest = since?.toISOString().replace("Z", "000000Z") ?? "";
  try {
    for await (const line of timestampedLines(response)) {
      if (line.time !== undefined) {
        if (line.time >= earliest) yield line;
      } else if (!line.text.startsWith(COLLECTED)) {
        yield line;
      } else if (previous) {
        throw noEarlierRun();
      }
    }
  } catch (error) {
    throw api.failure(error, signal);
  } finally {
    response.destroy();
  }
}

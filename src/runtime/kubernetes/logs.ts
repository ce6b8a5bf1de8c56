import { hasCode, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { type LogSource, readLog } from "../followed-log.js";
import type { LogLine, LogOptions } from "../instance.js";
import { timestampedLines } from "../log-lines.js";
import type { Api } from "./api.js";
import { Pod, podRequest, statusOf } from "./pod.js";

/** What the kubelet sends, with status 200 and no timestamp, once it has collected the container. */
const COLLECTED = "unable to retrieve container logs for ";

/** Between the runs of a crashing container, the kubelet gives the last run's logs even without `previous`. */
export function podLogs(
  api: Api,
  pod: Pod,
  container: string,
  options: LogOptions,
  signal: AbortSignal,
): AsyncIterable<LogLine> {
  const { name, uid } = pod.metadata;
  const runId = statusOf(pod, container)?.containerID;
  const source: LogSource = {
    name,
    open: (wanted, signal) => openLog(api, pod, container, wanted, signal),
    async ended(signal) {
      const now = await api.json(podRequest(pod), Pod, signal);
      const status = statusOf(now, container);
      // A StatefulSet gives the next pod the same name.
      if (now.metadata.uid === uid && status) {
        if (status.containerID === runId) return status.state.running ? undefined : source;
        if (status.lastState.terminated?.containerID === runId) {
          return { open: (wanted, signal) => source.open({ ...wanted, previous: true }, signal) };
        }
      }
      throw new PodbreakError("TARGET_NOT_FOUND", `The run of "${container}" in pod ${name} is gone, with its log.`, {
        hint: "Follow the log again, for the run that has replaced it.",
      });
    },
  };
  return readLog(source, options, signal);
}

async function openLog(
  api: Api,
  pod: Pod,
  container: string,
  { tail, since, follow, previous }: LogOptions,
  signal: AbortSignal,
): Promise<AsyncIterable<LogLine>> {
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
  return (async function* () {
    try {
      for await (const line of timestampedLines(response, follow)) {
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
  })();
}

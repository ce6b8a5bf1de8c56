import { Duplex } from "node:stream";
import { PodbreakError } from "../../errors.js";
import type { Api } from "./api.js";
import { hangUp, onChannels, V4, writerTo } from "./channels.js";
import { type Pod, podRequest } from "./pod.js";

const DATA = 0;
const ERROR = 1;
/** Each channel opens with the port's number. */
const PREAMBLE_BYTES = 2;
/** The protocol cannot half-close. After our side ends, the pod's side may go on until it is silent for this long. */
const LINGER_MS = 5000;

/** The node connects only after the stream is open, so a closed port shows as an `error` on the stream. */
export async function dialPod(api: Api, pod: Pod, port: number, signal: AbortSignal): Promise<Duplex> {
  const request = { ...podRequest(pod, "portforward"), query: { ports: port } };
  const socket = await api.socket(request, [V4], signal);

  let linger: NodeJS.Timeout | undefined;
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => socket.resume(),
    write: writerTo(socket, DATA),
    final(done) {
      linger = setTimeout(() => (socket.isPaused ? linger?.refresh() : hangUp(socket)), LINGER_MS);
      done();
    },
    destroy(error, done) {
      clearTimeout(linger);
      hangUp(socket).then(() => done(error));
    },
  });

  const opened = new Set<number>();
  onChannels(socket, (channel, message) => {
    const data = opened.has(channel) ? message : message.subarray(PREAMBLE_BYTES);
    opened.add(channel);
    if (data.length === 0) return;
    linger?.refresh();
    if (channel === DATA && !stream.push(data)) socket.pause();
    if (channel === ERROR) {
      stream.destroy(
        new PodbreakError("TARGET_NOT_RUNNING", `Cannot reach port ${port} of pod ${pod.metadata.name}: ${data}`, {
          hint: "Check that the service listens on that port, on loopback or on all addresses.",
        }),
      );
    }
  });
  socket.once("close", () => stream.push(null));
  return stream;
}

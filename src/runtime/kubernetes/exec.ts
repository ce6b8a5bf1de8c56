import { Readable, Writable } from "node:stream";
import type { ExecStream } from "../instance.js";
import { Tail } from "../tail.js";
import type { Api } from "./api.js";
import { hangUp, onChannels, send } from "./channels.js";
import { type Pod, podRequest } from "./pod.js";
import { lateRefusal, statusMessage } from "./refusal.js";

const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;
const STATUS = 3;
/** In version 5, ends the channel that its one byte of data names. */
const END = 255;

const V5 = "v5.channel.k8s.io";
const V4 = "v4.channel.k8s.io";

export async function execInPod(
  api: Api,
  pod: Pod,
  container: string,
  command: readonly string[],
  signal: AbortSignal,
): Promise<ExecStream> {
  const query = { container, command, stdin: true, stdout: true, stderr: true };
  const socket = await api.socket({ ...podRequest(pod, "exec"), query }, [V5, V4], signal);

  const stderr = new Tail();
  let status = "";
  const stdout = new Readable({ read: () => socket.resume() });
  // A failed write means that the connection is lost, which the end of stdout reports.
  const stdin = new Writable({
    write: (chunk: Buffer, _encoding, done) =>
      send(socket, STDIN, chunk).then(
        () => done(),
        () => done(),
      ),
    final(done) {
      if (socket.protocol === V5) socket.send(Buffer.of(END, STDIN), () => done());
      else done();
    },
  });

  onChannels(socket, (channel, data) => {
    if (channel === STDOUT && !stdout.push(data)) socket.pause();
    if (channel === STDERR) stderr.add(data);
    if (channel === STATUS) status += data.toString();
  });
  // The status comes last, so the diagnostics are whole by the time that stdout ends.
  socket.once("close", () => stdout.push(null)).resume();

  return {
    stdin,
    stdout,
    diagnostics: () => [stderr.text.trim(), complaintIn(status)].filter(Boolean).join("\n"),
    failure: () => lateRefusal(pod.metadata.name, complaintIn(status)),
    async close() {
      stdin.destroy();
      void hangUp(socket); // its answer would say nothing of the process, and take a round trip
    },
  };
}

function complaintIn(status: string): string {
  return /"status":\s*"Success"/.test(status) ? "" : statusMessage(status);
}

import { Readable, Writable } from "node:stream";
import type { ExecStream } from "../instance.js";
import { Tail } from "../tail.js";
import type { Api } from "./api.js";
import { hangUp, onChannels, V4, V5, writerTo } from "./channels.js";
import { type Pod, podRequest } from "./pod.js";
import { lateRefusal, statusMessage } from "./refusal.js";

const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;
const STATUS = 3;
/** In version 5, ends the channel that its one byte of data names. */
const END = 255;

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
  const stdin = new Writable({
    write: writerTo(socket, STDIN),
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
      // The closing handshake takes a round trip and says nothing about the process, so it is not waited for.
      void hangUp(socket);
    },
  };
}

function complaintIn(status: string): string {
  return /"status":\s*"Success"/.test(status) ? "" : statusMessage(status);
}

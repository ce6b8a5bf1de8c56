import type { WritableOptions } from "node:stream";
import type WebSocket from "ws";

export const V4 = "v4.channel.k8s.io";
/** This version can also end one channel. */
export const V5 = "v5.channel.k8s.io";

/** Kubernetes multiplexes a WebSocket by the first byte of each message. */
export function onChannels(socket: WebSocket, receive: (channel: number, data: Buffer) => void): void {
  socket.on("message", (message: Buffer) => {
    if (message.length > 1) receive(message.readUInt8(0), message.subarray(1));
  });
}

/** Servers and proxies limit the size of a message. */
const MAX_MESSAGE = 64 * 1024;

/** Resolves when the operating system has taken all of the data, which is what passes back-pressure on. */
async function send(socket: WebSocket, channel: number, data: Buffer): Promise<void> {
  for (let offset = 0; offset < data.length; offset += MAX_MESSAGE) {
    const message = Buffer.concat([Buffer.of(channel), data.subarray(offset, offset + MAX_MESSAGE)]);
    await new Promise<void>((resolve, reject) => socket.send(message, (error) => (error ? reject(error) : resolve())));
  }
}

/** A stream's `write` for one channel. It never fails: the connection is then lost, which the reading side reports. */
export function writerTo(socket: WebSocket, channel: number): WritableOptions["write"] {
  return (chunk: Buffer, _encoding, done) =>
    send(socket, channel, chunk).then(
      () => done(),
      () => done(),
    );
}

const CLOSE_LIMIT_MS = 1000;

/** Closes with a handshake, so that what was sent still arrives, but does not wait long for a peer that is gone. */
export async function hangUp(socket: WebSocket): Promise<void> {
  if (socket.readyState === socket.CLOSED) return;
  const closed = new Promise((resolve) => socket.once("close", resolve));
  const timer = setTimeout(() => socket.terminate(), CLOSE_LIMIT_MS);
  socket.removeAllListeners("message").resume();
  socket.close();
  await closed;
  clearTimeout(timer);
}

import { Socket } from "node:net";
import { type Duplex, Readable } from "node:stream";
import { messageOf } from "../../errors.js";
import type { ExecStream } from "../instance.js";
import { Tail } from "../tail.js";
import { demultiplex, STDOUT } from "./multiplex.js";

/** Wraps the hijacked connection of an exec or an attach. */
export function execStream(connection: Duplex, afterClose?: () => Promise<unknown>): ExecStream {
  const diagnostics = new Tail();
  if (connection instanceof Socket) connection.setNoDelay();
  connection.on("error", (error) => diagnostics.add(messageOf(error)));

  async function* output(): AsyncGenerator<Buffer> {
    try {
      for await (const [stream, bytes] of demultiplex(connection)) {
        if (stream === STDOUT) yield bytes;
        else diagnostics.add(bytes);
      }
    } catch {
      // A lost connection ends the output like an exit does.
    }
  }

  return {
    stdin: connection,
    stdout: Readable.from(output(), { objectMode: false }),
    diagnostics: () => diagnostics.text,
    async close() {
      connection.destroy();
      await afterClose?.();
    },
  };
}

import { createServer, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import * as z from "zod";
import { hasCode, messageOf, PodbreakError } from "../errors.js";
import { Tunnel } from "../link/tunnel.js";
import { listenOn } from "../listening.js";
import { oneInstanceOf, Port, pythonBinOf, targetFields } from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";
import { whenAborted } from "../waiting.js";

export const portForward = operation({
  name: "port_forward",
  description: "Forwards ports on this machine's loopback to one running replica, until it is cancelled.",
  effect: "execute",
  input: z.strictObject({ ...targetFields, ports: z.array(string("text")).min(1) }),
  output: z.object({}),
  command: {
    usage: "port-forward [target] [ports...]",
    summary: "Forward local ports ([LOCAL:]REMOTE) to one replica",
    examples: ["port-forward compose/api 9000:8000"],
  },

  async run(input, call) {
    const pairs = input.ports.map(parsePorts);
    const instance = await oneInstanceOf(input, call);
    const tunnel = new Tunnel(instance, pythonBinOf(input, call));
    const servers: Server[] = [];
    try {
      // The result comes only at the end, which is too late for a warning.
      for (const note of await tunnel.prepare(call.signal)) call.emit(note);
      for (const { local, remote } of pairs) {
        // A cluster checks the permission only when a connection is made.
        await instance.dial?.(remote, call.signal).then(
          (connection) => connection.destroy(),
          (error) => {
            if (hasCode(error, "FORBIDDEN")) throw error;
          },
        );
        const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
          forward(socket, tunnel, remote, call),
        );
        servers.push(server);
        call.emit(`Forwarding from 127.0.0.1:${await listen(server, local)} -> ${remote}`);
      }
      await whenAborted(call.signal);
      return {};
    } finally {
      for (const server of servers) server.close();
      await tunnel.close();
    }
  },
});

/** As kubectl's: `8000`, `9000:8000`, or `:8000` for any free port. */
function parsePorts(text: string): { local: number; remote: number } {
  const [, local, remote] = /^(?:(\d*):)?(\d+)$/.exec(text) ?? [];
  const ports = { local: Number(local ?? remote), remote: Number(remote) };
  if (Port.safeParse(ports.remote).success && Port.safeParse(ports.local || 1).success) return ports;
  throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a port.`, {
    hint: "Use REMOTE, LOCAL:REMOTE or :REMOTE.",
  });
}

function listen(server: Server, port: number): Promise<number> {
  return listenOn(server, port, "127.0.0.1").catch((cause) => {
    throw new PodbreakError("INVALID_ARGUMENT", `Port ${port} cannot be opened here: ${messageOf(cause)}.`, {
      hint: "Choose another with LOCAL:REMOTE, or any free one with :REMOTE.",
    });
  });
}

async function forward(socket: Socket, tunnel: Tunnel, port: number, call: Call): Promise<void> {
  const hangUp = () => socket.destroy();
  call.signal.addEventListener("abort", hangUp);
  socket.on("error", hangUp).once("close", () => call.signal.removeEventListener("abort", hangUp));
  try {
    const far = await tunnel.dial(port, call.signal);
    if (socket.destroyed) far.destroy();
    else pipeline(socket, far, socket, (error) => error instanceof PodbreakError && call.progress(error.message));
  } catch (error) {
    call.progress(messageOf(error));
    hangUp();
  }
}

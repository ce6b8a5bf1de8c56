import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { messageOf, PodbreakError } from "../errors.js";
import { type Hello, PROTOCOL } from "../inject/protocol.js";
import type { CheckoutOptions } from "../inspect/mapping.js";
import type { RemoteFiles } from "../inspect/source/remote-files.js";
import { SourceMap } from "../inspect/source/source-map.js";
import type { TcpTarget } from "../runtime/target.js";
import { withDeadline } from "../waiting.js";
import { ListenerAgent } from "./agent.js";
import { DebugpyClient, type Listener } from "./client.js";
import type { Found } from "./found.js";
import type { StartLine } from "./start-line.js";

export const MAX_PROCESSES = 64;
const DIAL_S = 5;
const FILES = "podbreak_relay/files.py";

const Survey = z.object({
  pid: z.int(),
  cwd: z.string(),
  python: z.string(),
  import_path: z.array(z.string()),
  files: z.array(z.string()),
});
const Hashes = z.array(z.object({ real: z.string(), digest: z.string() }).nullable());

export interface AddressOptions {
  address: TcpTarget;
  checkout: CheckoutOptions;
  startLine: StartLine;
  /** Puts a process to work. */
  start(found: Found, signal: AbortSignal): Promise<void>;
  note(text: string): void;
}

async function dial({ host, port }: TcpTarget, outer: AbortSignal): Promise<Socket> {
  const socket = connect({ host, port, noDelay: true, keepAlive: true });
  try {
    await withDeadline(
      DIAL_S,
      () => "no answer",
      outer,
      (signal) => once(socket, "connect", { signal }),
    );
    return socket;
  } catch (cause) {
    socket.destroy();
    outer.throwIfAborted();
    throw new PodbreakError("TARGET_NOT_FOUND", `Nothing accepts connections at ${host}:${port}.`, {
      hint: "Start the program with `python -m debugpy --listen`, or attach to its container, which needs no listener.",
      retryable: true,
      cause,
    });
  }
}

function listenerAt(address: TcpTarget): Listener {
  return { name: `The debugpy at ${address.host}:${address.port}`, dial: (signal) => dial(address, signal) };
}

/** Whether a debugpy answers there. Docker accepts connections on a published port with nothing behind it. */
export async function answersAt(address: TcpTarget, signal: AbortSignal): Promise<boolean> {
  try {
    await DebugpyClient.greet(listenerAt(address), signal);
    return true;
  } catch {
    signal.throwIfAborted();
    return false;
  }
}

/** The process that listens at an address, and the children that its debugpy reports. */
export class ProcessesAtAddress {
  private readonly found = new Set<Found>();
  private readonly listener: Listener;
  private readonly instance: string;
  private isClosed = false;

  private constructor(private readonly options: AddressOptions) {
    this.instance = `${options.address.host}:${options.address.port}`;
    this.listener = listenerAt(options.address);
  }

  static async attach(options: AddressOptions, signal: AbortSignal): Promise<ProcessesAtAddress> {
    const processes = new ProcessesAtAddress(options);
    await processes.enterFirst(signal);
    return processes;
  }

  get members(): Found[] {
    return [...this.found].filter(({ agent }) => agent.isOpen);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.members.map(({ agent }) => agent.close()));
  }

  /** debugpy takes its mappings only when a client attaches, so it is attached to again once they are known. */
  private async enterFirst(signal: AbortSignal): Promise<void> {
    const { checkout } = this.options;
    let client = await DebugpyClient.attach(this.listener, { mappings: checkout.explicit }, signal);
    try {
      const { pid, cwd, ...survey } = await client.run("listener.py", "survey", [], Survey, signal);
      const hello = { ...survey, protocol: PROTOCOL, has_debugpy: true, diagnostics: [] };
      const hints = { importPath: hello.import_path, workingDirs: [cwd], runningFiles: hello.files, mounts: [] };
      const remote = filesThrough(() => this.members[0]?.agent.client ?? client);
      const sources = await SourceMap.derive({ ...checkout, remote, hints });
      if (!isDeepStrictEqual(sources.mappings, checkout.explicit)) {
        await client.close();
        client = await DebugpyClient.attach(this.listener, { pid, mappings: sources.mappings }, signal);
      }
      await this.enter(client, { pid, hello, sources }, signal);
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  private async enter(
    client: DebugpyClient,
    process: { pid: number; hello: Hello; sources: SourceMap },
    signal: AbortSignal,
  ) {
    const { hello, sources } = process;
    client.onChild = (pid) => this.enterChild({ pid, hello, sources });
    const agent = new ListenerAgent(client, { hello, startLine: this.options.startLine });
    const found: Found = { ...process, agent, way: "listener", instance: this.instance };
    await this.options.start(found, signal);
    if (agent.isOpen) this.found.add(found);
    agent.once("close", () => this.found.delete(found));
  }

  private async enterChild(child: { pid: number; hello: Hello; sources: SourceMap }): Promise<void> {
    if (this.isClosed || this.found.size >= MAX_PROCESSES) return DebugpyClient.letRun(this.listener, child.pid);
    const { signal } = new AbortController();
    let client: DebugpyClient | undefined;
    try {
      client = await DebugpyClient.attach(this.listener, { pid: child.pid, mappings: child.sources.mappings }, signal);
      await this.enter(client, child, signal);
      if (this.isClosed) await client.close();
    } catch (error) {
      this.options.note(`Could not attach to process ${child.pid} of ${this.instance}: ${messageOf(error)}`);
      await client?.start().catch(() => {});
      await client?.close();
    }
  }
}

/** The relay's own functions, run by debugpy, so that mappings are proved and drift is found as in a container. */
function filesThrough(client: () => DebugpyClient): RemoteFiles {
  return {
    hash: (paths) => client().run(FILES, "hash_files", [paths], Hashes),
    list: (root) => client().run(FILES, "list_python_files", [root], z.array(z.string())),
    async read(path) {
      const base64 = await client().run(FILES, "read_file", [path], z.string().nullable());
      return base64 === null ? undefined : Buffer.from(base64, "base64");
    },
  };
}

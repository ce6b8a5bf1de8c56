import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { ListenerBackend } from "../agent/listener/backend.js";
import { DebugpyClient, type DebugpyListener } from "../agent/listener/client.js";
import type { WaitForClient } from "../agent/listener/wait-for-client.js";
import { type Hello, Survey } from "../agent/protocol.js";
import { messageOf, PodbreakError } from "../errors.js";
import type { CheckoutOptions } from "../inspect/mapping.js";
import { isStandardLibrary } from "../inspect/source/libraries.js";
import type { RemoteFiles } from "../inspect/source/remote-files.js";
import { SourceMap } from "../inspect/source/source-map.js";
import { RELAY_METHODS } from "../link/protocol.js";
import type { TcpAddress } from "../runtime/address.js";
import { withDeadline } from "../waiting.js";
import type { Debuggee } from "./debuggee.js";
import { listener } from "./ways/listener.js";
import type { WorkerObserver, WorkerSource } from "./worker-source.js";

export const MAX_PROCESSES = 64;
const DIAL_S = 5;
const FILES = "podbreak_relay/files.py";

export interface AddressOptions {
  address: TcpAddress;
  checkout: CheckoutOptions;
  waitForClient: WaitForClient;
}

type ProcessFacts = Pick<Debuggee, "pid" | "hello" | "sources">;

async function dial({ host, port }: TcpAddress, outer: AbortSignal): Promise<Socket> {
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

function listenerAt(address: TcpAddress): DebugpyListener {
  return { name: `The debugpy at ${address.host}:${address.port}`, dial: (signal) => dial(address, signal) };
}

/** Whether a debugpy answers there. Docker accepts connections on a published port with nothing behind it. */
export async function answersAt(address: TcpAddress, signal: AbortSignal): Promise<boolean> {
  try {
    await DebugpyClient.greet(listenerAt(address), signal);
    return true;
  } catch {
    signal.throwIfAborted();
    return false;
  }
}

/** The process that listens at an address, and the children that its debugpy reports. */
export class ProcessesAtAddress implements WorkerSource {
  readonly hasOwnDebugpy = true;
  private readonly attached = new Set<Debuggee & { backend: ListenerBackend }>();
  private readonly listener: DebugpyListener;
  private readonly instance: string;
  private isClosed = false;

  constructor(private readonly options: AddressOptions) {
    this.instance = `${options.address.host}:${options.address.port}`;
    this.listener = listenerAt(options.address);
  }

  get debuggees(): (Debuggee & { backend: ListenerBackend })[] {
    return [...this.attached].filter(({ backend }) => backend.isOpen);
  }

  /** debugpy takes its mappings only when a client attaches, so it is attached to again once they are known. */
  async start(observer: WorkerObserver, signal: AbortSignal): Promise<void> {
    const { checkout } = this.options;
    let client = await DebugpyClient.attach(this.listener, { mappings: checkout.explicit }, signal);
    try {
      const { pid, cwd, ...survey } = await client.run("listener.py", "survey", [], Survey, signal);
      const files = survey.files.filter((file) => !isStandardLibrary(file));
      const hello: Hello = { ...survey, files, has_debugpy: true, patched: {}, diagnostics: [] };
      const hints = { importPath: hello.import_path, workingDirs: [cwd], runningFiles: files, mounts: [] };
      const remote = filesThrough(() => this.debuggees[0]?.backend.client ?? client);
      const sources = await SourceMap.derive({ ...checkout, remote, hints });
      if (!isDeepStrictEqual(sources.mappings, checkout.explicit)) {
        await client.close();
        client = await DebugpyClient.attach(this.listener, { pid, mappings: sources.mappings }, signal);
      }
      await this.attach(client, { pid, hello, sources }, observer, signal);
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.debuggees.map(({ backend }) => backend.close()));
  }

  private async attach(client: DebugpyClient, process: ProcessFacts, observer: WorkerObserver, signal: AbortSignal) {
    client.onChild = (pid) => this.attachChild({ ...process, pid }, observer);
    const backend = new ListenerBackend(client, { hello: process.hello, waitForClient: this.options.waitForClient });
    const debuggee = { ...process, backend, way: listener.name, instance: this.instance };
    await observer.onAttach(debuggee, signal);
    if (backend.isOpen) this.attached.add(debuggee);
    backend.once("close", () => this.attached.delete(debuggee));
  }

  private async attachChild(child: ProcessFacts, observer: WorkerObserver): Promise<void> {
    if (this.isClosed || this.attached.size >= MAX_PROCESSES) return DebugpyClient.letRun(this.listener, child.pid);
    const { signal } = new AbortController();
    let client: DebugpyClient | undefined;
    try {
      client = await DebugpyClient.attach(this.listener, { pid: child.pid, mappings: child.sources.mappings }, signal);
      await this.attach(client, child, observer, signal);
      if (this.isClosed) await client.close();
    } catch (error) {
      observer.note(`Could not attach to process ${child.pid} of ${this.instance}: ${messageOf(error)}`);
      await client?.start().catch(() => {});
      await client?.close();
    }
  }
}

/** The relay's own functions, run by debugpy, so that mappings are proved and drift is found as in a container. */
function filesThrough(client: () => DebugpyClient): RemoteFiles {
  return {
    hash: (paths) => client().run(FILES, "hash_files", [paths], RELAY_METHODS.hash.result),
    list: (root) => client().run(FILES, "list_python_files", [root], RELAY_METHODS.list.result),
    async read(path) {
      const base64 = await client().run(FILES, "read_file", [path], RELAY_METHODS.read.result);
      return base64 === null ? undefined : Buffer.from(base64, "base64");
    },
  };
}

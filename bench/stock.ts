import { type ChildProcess, spawn } from "node:child_process";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { DapConnection } from "../src/dap/connection.js";
import { docker } from "../test/support/docker.js";
import { INSIDE_LAB, inLab } from "../test/support/lab.js";
import type { ContainerService } from "../test/support/services/container.js";

const PORT = 5678;
const never = new AbortController().signal;
const GREETING = { adapterID: "debugpy", pathFormat: "path", linesStartAt1: true, columnsStartAt1: true };

/** The container in which stock debugpy is at its best: all is compiled, and its port is published. */
export const FOR_STOCK = {
  image: "stock",
  dockerfile: ["RUN python -m compileall -qq /usr/local/lib/python3.12 || true"], // a few test files are not Python
  runFlags: [`--publish=127.0.0.1::${PORT}`],
} as const;

/** The stock way: `python -m debugpy --pid` in an image that has gdb and debugpy, and a DAP client. */
export class Stock implements AsyncDisposable {
  private dap: DapConnection | undefined;

  private constructor(
    private readonly service: ContainerService,
    private readonly socket: string,
    private readonly bridge: ChildProcess,
  ) {}

  /** A socket file leads to the published port, since the lab publishes in a network of its own. */
  static async prepare(service: ContainerService): Promise<Stock> {
    const published = (await docker("port", service.name, `${PORT}`)).trim();
    const socket = join(tmpdir(), `${service.name}.sock`);
    const bridge = ["socat", `UNIX-LISTEN:${socket},fork`, `TCP:${published},nodelay`];
    const [program = "", ...args] = [...(inLab ? INSIDE_LAB : []), ...bridge];
    return new Stock(service, socket, spawn(program, args, { stdio: "ignore" }));
  }

  /** Returns once the breakpoint is armed. */
  async attach(pid: number, path: string, line: number, condition?: string): Promise<void> {
    await this.service.exec("python", "-m", "debugpy", "--listen", `0.0.0.0:${PORT}`, "--pid", String(pid));
    // The engine takes a connection, and drops it, while nothing listens behind the port.
    while (!this.dap?.isOpen) {
      this.dap = new DapConnection(connect(this.socket), "debugpy");
      await this.request("initialize", GREETING).catch(() => delay(10));
    }
    const initialized = this.event("initialized");
    const attached = this.request("attach", { justMyCode: true });
    await initialized;
    await this.request("setBreakpoints", { source: { path }, breakpoints: [{ line, condition }] });
    await this.request("configurationDone", {});
    await attached;
  }

  async stopped(): Promise<number> {
    return (await this.event<DebugProtocol.StoppedEvent>("stopped")).threadId ?? 0;
  }

  /** A step, and then the stack and the locals, as any client asks for them. */
  async step(threadId: number): Promise<void> {
    await Promise.all([this.stopped(), this.request("next", { threadId })]);
    const { stackFrames } = await this.request<DebugProtocol.StackTraceResponse>("stackTrace", { threadId });
    const { scopes } = await this.request<DebugProtocol.ScopesResponse>("scopes", { frameId: stackFrames[0]?.id });
    await this.request("variables", { variablesReference: scopes[0]?.variablesReference });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.dap?.close();
    this.bridge.kill();
  }

  // The casts trust debugpy to follow the protocol.

  private async request<Response extends DebugProtocol.Response>(
    command: string,
    args: object,
  ): Promise<Response["body"]> {
    const response = await this.dap?.request(command, args, never);
    if (!response?.success) throw new Error(`debugpy refused ${command}: ${response?.message}`);
    return response.body as Response["body"];
  }

  private event<Event extends DebugProtocol.Event>(name: string): Promise<Event["body"]> {
    return new Promise((resolve) => {
      const listener = ({ event, body }: { event: string; body?: unknown }) => {
        if (event !== name) return;
        this.dap?.off("event", listener);
        resolve(body as Event["body"]);
      };
      this.dap?.on("event", listener);
    });
  }
}

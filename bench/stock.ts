import type { DebugProtocol } from "@vscode/debugprotocol";
import { DapConnection } from "../src/dap/connection.js";
import { Tunnel } from "../src/link/tunnel.js";
import { parseTarget } from "../src/runtime/target.js";
import type { ContainerService } from "../test/support/services/container.js";

const PORT = 5678;
const never = new AbortController().signal;

/** The stock way: `python -m debugpy --pid` in an image that has gdb and debugpy, and a DAP client. */
export class Stock implements AsyncDisposable {
  private dap: DapConnection | undefined;

  private constructor(
    private readonly service: ContainerService,
    private readonly tunnel: Tunnel,
  ) {}

  /** The tunnel stands for a published port, and is opened before any timing starts. */
  static async prepare(service: ContainerService): Promise<Stock> {
    const [instance] = await parseTarget(service.target, { folder: "." }).find(never);
    if (!instance) throw new Error("The container has gone.");
    const tunnel = new Tunnel(instance);
    await tunnel.prepare(never);
    return new Stock(service, tunnel);
  }

  /** Returns once the breakpoint is armed. */
  async attach(pid: number, path: string, line: number, condition?: string): Promise<void> {
    await this.service.exec("python", "-m", "debugpy", "--listen", `127.0.0.1:${PORT}`, "--pid", String(pid));
    while (!this.dap)
      this.dap = await this.tunnel.dial(PORT, never).then(
        (socket) => new DapConnection(socket, "debugpy"),
        () => undefined,
      );
    await this.request("initialize", {
      adapterID: "debugpy",
      pathFormat: "path",
      linesStartAt1: true,
      columnsStartAt1: true,
    });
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
    await this.tunnel.close();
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

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { executable } from "./podbreak.js";
import type { Service } from "./service.js";
import { freePort } from "./services/local.js";

/** A tool's structured result. */
export type Answer = ReturnType<typeof JSON.parse>;

/** The SDK's own client, on a `podbreak mcp` of its own. It checks every result against the tool's output schema. */
export class Mcp implements AsyncDisposable {
  /** How long the client waits for an answer. */
  timeoutMs = 60_000;

  private constructor(
    readonly client: Client,
    readonly pid: number,
  ) {}

  static async start(flags: string[] = [], env: Record<string, string | undefined> = {}): Promise<Mcp> {
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [await executable(), "mcp", ...flags],
      // A default port of its own, so that no test dials one that it did not open.
      env: { ...process.env, DEBUGPY_MCP_PORT: String(await freePort()), ...env } as Record<string, string>,
    });
    const client = new Client({ name: "podbreak-tests", version: "0" });
    await client.connect(transport);
    await client.listTools();
    return new Mcp(client, transport.pid as number);
  }

  static on(service: Service, flags: string[] = []): Promise<Mcp> {
    return Mcp.start(["--source", service.source, ...service.flags, ...flags]);
  }

  /** A server with a session on the service. */
  static async attached(service: Service, input: object = {}): Promise<Mcp> {
    const mcp = await Mcp.on(service);
    await mcp.call("attach", { container: service.target, ...input }).catch(async (error) => {
      await mcp.close();
      throw error;
    });
    return mcp;
  }

  /** Gives the result, whether it is a success or not. */
  async attempt(name: string, input: object = {}): Promise<Answer> {
    const call = { name: `debugpy_${name}`, arguments: { ...input } };
    return (await this.client.callTool(call, undefined, { timeout: this.timeoutMs })).structuredContent;
  }

  async call(name: string, input: object = {}): Promise<Answer> {
    const result = await this.attempt(name, input);
    if (!result.ok) throw new Error(`${name} failed: ${JSON.stringify(result, null, 2)}`);
    return result;
  }

  /** Waits for a stop, and fails with podbreak's explanation if none comes. */
  async stop(): Promise<Answer> {
    const { stopped, stop, notes } = await this.call("wait_for_stop");
    if (!stopped) throw new Error(`Nothing stopped: ${notes.join(" ")}`);
    return stop;
  }

  close(): Promise<void> {
    return this.client.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** A capture's locals by name. */
export function localsOf({ locals }: Answer): Record<string, string> {
  return Object.fromEntries(locals.map(({ name, value }: Answer) => [name, value]));
}

/** Arms a probe, does something, and gives what the probe then has. */
export async function during(mcp: Mcp, tool: string, input: object, action: () => Promise<unknown>): Promise<Answer> {
  const { probe_id } = await mcp.call(tool, { ...input, wait: false });
  await action();
  return mcp.call(tool, { probe_id });
}

/** The session's workers, each as `INSTANCE/PID`, sorted. */
export async function workersOf(mcp: Mcp): Promise<string[]> {
  const { workers } = await mcp.call("session_status");
  return workers.map(({ instance, pid }: Answer) => `${instance}/${pid}`).sort();
}

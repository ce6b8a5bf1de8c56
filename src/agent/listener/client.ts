import type { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { DapConnection } from "../../dap/connection.js";
import { notDap } from "../../dap/framing.js";
import type { DapResponse } from "../../dap/messages.js";
import { hasCode, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import type { Mapping } from "../../inspect/source/paths.js";
import { pythonSource } from "../../link/python.js";
import { unlessAborted, withDeadline } from "../../waiting.js";
import { WirePaths } from "./paths.js";

const HANDSHAKE_S = 15;
const ANSWER_S = 60;
const GOODBYE_MS = 3000;
/**
 * The adapter takes a moment to forget a client, and gives no sign when it has. If the next one connects sooner, it writes
 * to the closed stream, and the error ends its accepting thread for good.
 */
const FORGETTING_MS = 150;
const BUSY_TRIES = 10;

const Child = z.object({ subProcessId: z.int() });
const LastTelemetry = z.object({ category: z.literal("telemetry"), output: z.literal("debugpy") });

/** A listening debugpy, which serves one process to each connection. */
export interface DebugpyListener {
  name: string;
  dial(signal: AbortSignal): Promise<Duplex>;
}

export interface Attachment {
  /** Left out, debugpy gives the process that it was started in. */
  pid?: number;
  mappings: readonly Mapping[];
  /** How often to ask while another client has the process. */
  tries?: number;
}

/** A DAP client that is attached to one process. It never asks for that process to end. */
export class DebugpyClient {
  private starting: Promise<unknown> | undefined;
  private closing: Promise<void> | undefined;
  private readonly greeted: Promise<void>;

  private readonly children = new Set<Promise<void>>();
  /** A process that is forked meanwhile waits until some client has attached to it. By default it is just let run. */
  onChild = (pid: number): Promise<void> => DebugpyClient.letRun(this.listener, pid);

  private constructor(
    private readonly listener: DebugpyListener,
    readonly connection: DapConnection,
    readonly paths: WirePaths,
  ) {
    this.greeted = endOfGreeting(connection);
    connection.on("event", ({ event, body }) => {
      const pid = event === "debugpyAttach" ? Child.safeParse(body).data?.subProcessId : undefined;
      if (pid === undefined) return;
      const handled = this.onChild(pid).finally(() => this.children.delete(handled));
      this.children.add(handled);
    });
  }

  /**
   * Waits until the listener has its program, and leaves again. A client that leaves any sooner, as a mere check of the
   * port does, makes debugpy's adapter exit.
   */
  static async greet(listener: DebugpyListener, signal: AbortSignal): Promise<void> {
    const client = await DebugpyClient.attach(listener, { mappings: [], tries: 1 }, signal).catch((error) => {
      if (!hasCode(error, "ALREADY_ATTACHED")) throw error;
    });
    await client?.close();
  }

  static async letRun(listener: DebugpyListener, pid: number): Promise<void> {
    const { signal } = new AbortController();
    const client = await DebugpyClient.attach(listener, { pid, mappings: [] }, signal).catch(() => {});
    await client?.start().catch(() => {});
    await client?.close();
  }

  /** Throws TARGET_NOT_FOUND if the listener does not know the process. A process that awaits a client waits on. */
  static async attach(listener: DebugpyListener, attachment: Attachment, outer: AbortSignal): Promise<DebugpyClient> {
    const late = () =>
      new PodbreakError("TIMEOUT", `${listener.name} took the connection, but did not answer as debugpy does.`, {
        hint: "Check that the port is debugpy's, and that no other client is connected to it.",
      });
    return withDeadline(HANDSHAKE_S, late, outer, async (signal) => {
      for (let tries = 1; ; tries++) {
        const connection = new DapConnection(await listener.dial(signal), listener.name);
        const client = new DebugpyClient(listener, connection, new WirePaths(attachment.mappings));
        try {
          await client.shakeHands(attachment.pid, signal);
          return client;
        } catch (error) {
          await client.hangUp();
          if (!hasCode(error, "ALREADY_ATTACHED") || tries >= (attachment.tries ?? BUSY_TRIES)) throw error;
          signal.throwIfAborted();
        }
      }
    });
  }

  /** Ends the configuration, which lets a process that awaits a client run. */
  async start(): Promise<void> {
    this.starting ??= this.ask("configurationDone", {}, z.unknown());
    await this.starting;
  }

  request(command: string, args: object, signal?: AbortSignal): Promise<DapResponse> {
    const late = () =>
      new PodbreakError("TIMEOUT", `${this.connection.peer} did not answer.`, {
        hint: "It may be hung or overloaded.",
      });
    return withDeadline(ANSWER_S, late, signal, (limited) => this.connection.request(command, args, limited));
  }

  async ask<T>(command: string, args: object, body: z.ZodType<T>, signal?: AbortSignal): Promise<T> {
    const response = await this.request(command, args, signal);
    if (!response.success) {
      throw new PodbreakError("INVALID_ARGUMENT", `debugpy refused ${command}: ${response.message}`, {
        hint: `The thread may have resumed. ${mention.operation("session_status")} shows the stops.`,
      });
    }
    const parsed = body.safeParse(response.body);
    if (!parsed.success) throw notDap(`its answer to ${command} has the wrong shape`, parsed.error);
    return parsed.data;
  }

  /** Calls a function of one of our Python files on debugpy's own thread. It leaves no name or module behind. */
  async run<T>(file: string, name: string, args: unknown[], result: z.ZodType<T>, signal?: AbortSignal): Promise<T> {
    const [source, call] = [JSON.stringify(pythonSource(file)), JSON.stringify(JSON.stringify(args))];
    const expression = `(lambda json, names: exec(${source}, names) or json.dumps(names["${name}"](*json.loads(${call}))))(__import__("json"), {})`;
    const answer = await this.ask("evaluate", { expression }, z.object({ result: z.string() }), signal);
    try {
      return result.parse(JSON.parse(answer.result));
    } catch (cause) {
      throw notDap("it does not evaluate as debugpy does", cause);
    }
  }

  /** Undoes the settings that debugpy would keep for its next client. Leaving resumes every thread. */
  close(): Promise<void> {
    this.closing ??= (async () => {
      const signal = AbortSignal.timeout(GOODBYE_MS);
      await Promise.allSettled([
        this.paths.pathMappings.length > 0 && this.run("listener.py", "forget_mappings", [], z.null(), signal),
        this.request("setDebuggerProperty", { multiThreadsSingleNotification: true }, signal),
      ]);
      await this.hangUp();
      await Promise.all(this.children);
    })();
    return this.closing;
  }

  /** The adapter exits if it finds the stream closed while it owes an answer. It takes requests in order. */
  private async hangUp(): Promise<void> {
    const signal = AbortSignal.timeout(GOODBYE_MS);
    await unlessAborted(this.greeted, signal).catch(() => {});
    await this.request("disconnect", { terminateDebuggee: false }, signal).catch(() => {});
    this.connection.close();
    await delay(FORGETTING_MS);
  }

  private async shakeHands(pid: number | undefined, signal: AbortSignal): Promise<void> {
    const { connection, paths } = this;
    const isReady = new Promise<void>((resolve) =>
      connection.on("event", ({ event }) => event === "initialized" && resolve()),
    );
    const client = { clientID: "podbreak", adapterID: "debugpy", pathFormat: "path", supportsVariableType: true };
    await this.ask("initialize", { ...client, linesStartAt1: true, columnsStartAt1: true }, z.unknown(), signal);
    const configuration = {
      request: "attach",
      subProcessId: pid,
      pathMappings: paths.pathMappings,
      clientOS: process.platform === "win32" ? "windows" : "unix",
      justMyCode: true,
      // An application that is installed in site-packages is the user's code too.
      rules: paths.roots.flatMap((root) => [
        { path: `${root}/**/site-packages/**`, include: false },
        { path: root.endsWith(".py") ? root : `${root}/**`, include: true },
      ]),
      steppingResumesAllThreads: false,
    };
    // An adapter that has the process answers only after `configurationDone`. One that lacks it says yes, and leaves.
    const refusal = connection.request("attach", configuration, signal).then(async ({ success, message }) => {
      if (!success) throw this.refused(message ?? "");
      const hasEnded = new Promise<never>((_, reject) => {
        const unknown = () => reject(this.refused(`It does not know process ${pid}.`));
        connection.on("event", ({ event }) => event === "terminated" && unknown()).once("close", unknown);
      });
      return unlessAborted(hasEnded, signal);
    });
    await Promise.race([isReady, refusal]);
    await this.ask("setDebuggerProperty", { multiThreadsSingleNotification: false }, z.unknown(), signal);
  }

  private refused(reason: string): PodbreakError {
    const { peer } = this.connection;
    return /already/.test(reason)
      ? new PodbreakError("ALREADY_ATTACHED", `${peer} has a client already.`, { hint: "Disconnect that one first." })
      : new PodbreakError("TARGET_NOT_FOUND", `${peer} has no process to attach to. ${reason}`, {
          hint: "Check that the program is still running.",
        });
  }
}

/**
 * The adapter greets a client on its accepting thread, which ends for good if `disconnect` closes the stream meanwhile.
 * The last event, `debugpySockets`, goes to the oldest client only, so the others allow a moment after the one before it.
 */
function endOfGreeting(connection: DapConnection): Promise<void> {
  return new Promise((resolve) => {
    connection.once("close", resolve).on("event", ({ event, body }) => {
      if (event === "debugpySockets") resolve();
      else if (event === "output" && LastTelemetry.safeParse(body).success) setTimeout(resolve, FORGETTING_MS);
    });
  });
}

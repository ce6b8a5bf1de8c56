import { hasCode, PodbreakError, toPodbreakError } from "../errors.js";
import type { Inspection } from "../inspect/inspection.js";
import { pythonSource } from "../link/python.js";
import { Agent } from "./agent.js";
import { agentBundle } from "./agent-bundle.js";
import { Hello, PROTOCOL } from "./protocol.js";
import { helperContainer } from "./ways/helper.js";
import { ownInjector } from "./ways/injector.js";
import type { Way } from "./ways/way.js";

/** How long to look for a thread that can safely be borrowed. */
const BORROW_S = 4;
/** How long the injected thread may wait for the GIL. */
const CALL_BACK_S = 4;
/** What a helper container cannot get past either. */
const BLOCKS_EVERY_WAY: readonly unknown[] = ["tracer"];

export interface Entered {
  agent: Agent;
  hello: Hello;
  way: Way["name"];
}

/** Gets an agent into the processes of one instance, by the first way that works. */
export class Entrance {
  private readonly ways: readonly Way[];

  constructor(
    private readonly inspection: Inspection,
    allowHelper: boolean | undefined,
  ) {
    this.ways = [ownInjector(inspection.relay), ...helperContainer(inspection, allowHelper)];
  }

  /** Which way would work. Nothing is traced or started. */
  predict(pid: number, signal: AbortSignal): Promise<Way["name"]> {
    return this.firstThatWorks(pid, signal, (way) => way.check(pid, signal));
  }

  async enter(pid: number, signal: AbortSignal): Promise<Entered> {
    const { relay, instance, workers } = this.inspection;
    let way: Way["name"] = "injector";
    const deliver = async (call: string) => {
      const source = `${pythonSource("payload.py")}\n${call}\n`;
      way = await this.firstThatWorks(pid, signal, async (each) =>
        (await each.tracer(signal)).inject(pid, source, BORROW_S, signal),
      );
    };
    const channel = await relay
      .summon({ pid, ...agentBundle(), timeout: CALL_BACK_S }, deliver, signal)
      .catch((error) => {
        const isUwsgi = workers.some(({ server }) => server === "uwsgi");
        throw isUwsgi && toPodbreakError(error).details.blocker === "gil" ? withoutThreads(pid) : error;
      });
    const agent = new Agent(channel, `process ${pid} of ${instance.name}`);
    try {
      const hello = await agent.call("hello", {}, Hello, signal);
      if (hello.protocol !== PROTOCOL) throw new Error(`The agent speaks protocol ${hello.protocol}, not ${PROTOCOL}.`);
      return { agent, hello, way };
    } catch (error) {
      await agent.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.ways.map((way) => way.close()));
  }

  private async firstThatWorks(
    pid: number,
    signal: AbortSignal,
    use: (way: Way) => Promise<void>,
  ): Promise<Way["name"]> {
    const refusals: { way: string; error: PodbreakError }[] = [];
    for (const way of this.ways) {
      try {
        await use(way);
        return way.name;
      } catch (error) {
        signal.throwIfAborted();
        const noHelper = refusals.length > 0 && hasCode(error, "FORBIDDEN", "RUNTIME_UNREACHABLE", "TARGET_NOT_FOUND");
        if (!hasCode(error, "PTRACE_DENIED") && !noHelper) throw error;
        refusals.push({ way: way.name, error: toPodbreakError(error) });
        if (BLOCKS_EVERY_WAY.includes(refusals.at(-1)?.error.details.blocker)) break;
      }
    }
    const sentences = (pick: (error: PodbreakError) => string) =>
      [...new Set(refusals.map(({ error }) => pick(error)))].join(" ").trim();
    throw new PodbreakError(
      "PTRACE_DENIED",
      `No way into ${this.inspection.instance.name} worked. ${sentences(({ message }) => message)}`,
      {
        hint: sentences(({ hint }) => hint),
        details: { pid, ways: refusals.map(({ way, error }) => ({ way, reason: error.message, ...error.details })) },
      },
    );
  }
}

function withoutThreads(pid: number): PodbreakError {
  return new PodbreakError(
    "INJECTION_FAILED",
    `Process ${pid} ran no Python in time: unless its threads are enabled, uWSGI holds the GIL between requests. ` +
      "Nothing in it was changed.",
    {
      hint: "Start uWSGI with --enable-threads. If it has that, native code holds the GIL: try again once it returns.",
      details: { blocker: "uwsgi_threads" },
    },
  );
}

import { agentBundle } from "../../agent/bundle.js";
import { Agent } from "../../agent/injected.js";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import type { Inspection } from "../../inspect/inspection.js";
import { mapInspected } from "../../inspect/mapping.js";
import type { SourceMap } from "../../inspect/source/source-map.js";
import { pythonSource } from "../../link/python.js";
import type { Injection, Joining, Relay } from "../../link/relay.js";
import { awaitedLater } from "../../waiting.js";
import { asChildOf, type Debuggee, nameOf, orClose } from "../debuggee.js";
import type { EnterOptions, WayContext } from "./way.js";

/** How long to look for a thread that can safely be borrowed. */
const BORROW_S = 4;
/** How long the injected thread may wait for the GIL. */
const CALL_BACK_S = 4;

/** Begins the injection, and gives the channel to the agent. Its time to answer runs from when this resolves. */
export type Connect = (relay: Relay, injection: Injection, signal: AbortSignal) => Promise<Joining>;

/** The workers of one inspection run the same code, so they share the first one's source map. */
const maps = new WeakMap<Inspection, Promise<SourceMap>>();

/** Injects `payload.py`, which connects to the instance's relay and receives the agent from it. */
export async function injectAgent(
  way: string,
  connect: Connect,
  context: WayContext,
  pid: number,
  signal: AbortSignal,
  { gilWaitS = CALL_BACK_S, worker }: EnterOptions = {},
): Promise<Debuggee> {
  const inspection = context.inspection();
  const { relay, instance, workers } = inspection;
  const payload = pythonSource("payload.py");
  const injection = { pid, agent: agentBundle(), payload, borrow_timeout: BORROW_S, timeout: gilWaitS };
  const explain = (error: unknown) => {
    const isUwsgi = workers.some(({ server }) => server === "uwsgi");
    throw isUwsgi && toPodbreakError(error).details.blocker === "gil" ? withoutThreads(pid) : error;
  };
  const { channel, joined } = await connect(relay, injection, signal).catch(explain);
  const where = { instance: instance.name, pid };
  const backend = new Agent(channel, nameOf(where));
  const greeting = awaitedLater(backend.call("hello", {}, signal));
  await joined.catch(explain);
  const hello = await orClose(backend, greeting);
  if (worker) return { backend, hello, way, ...where, inspection, ...asChildOf(worker) };
  context.observer.onGreeting?.({ backend, hello, pid, inspection }, signal);

  const evidence = { runningFiles: hello.files, importPath: hello.import_path, patched: hello.patched };
  const mapping = maps.get(inspection) ?? mapInspected(inspection, context.checkout, evidence);
  maps.set(inspection, mapping);
  mapping.catch(() => maps.delete(inspection)); // so that a retry maps again
  let sources: SourceMap | undefined;
  backend.on("event", (event) => {
    if (event.event !== "patched") return;
    hello.patched = event.texts;
    sources?.setPatched(event.texts);
  });
  sources = await orClose(backend, mapping);
  if (hello.patched !== evidence.patched) sources.setPatched(hello.patched);
  return { backend, hello, way, ...where, inspection, sources };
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

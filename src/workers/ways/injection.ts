import { agentBundle } from "../../agent/bundle.js";
import { Agent } from "../../agent/injected.js";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import type { Inspection } from "../../inspect/inspection.js";
import { mapInspected } from "../../inspect/mapping.js";
import type { SourceMap } from "../../inspect/source/source-map.js";
import { pythonSource } from "../../link/python.js";
import { asChildOf, type Debuggee, nameOf, orClose } from "../debuggee.js";
import type { EnterOptions, WayContext } from "./way.js";

/** How long to look for a thread that can safely be borrowed. */
const BORROW_S = 4;
/** How long the injected thread may wait for the GIL. */
const CALL_BACK_S = 4;

/** Runs Python source on a new thread of a process, by ptrace. */
export type Inject = (what: { pid: number; source: string; timeout: number }, signal: AbortSignal) => Promise<unknown>;

/** The workers of one inspection run the same code, so they share the first one's source map. */
const maps = new WeakMap<Inspection, Promise<SourceMap>>();

/** Injects `payload.py`, which connects to the instance's relay and receives the agent from it. */
export async function injectAgent(
  way: string,
  inject: Inject,
  context: WayContext,
  pid: number,
  signal: AbortSignal,
  { gilWaitS = CALL_BACK_S, worker }: EnterOptions = {},
): Promise<Debuggee> {
  const inspection = context.inspection();
  const { relay, instance, workers } = inspection;
  const deliver = (call: string) =>
    inject({ pid, source: `${pythonSource("payload.py")}\n${call}\n`, timeout: BORROW_S }, signal);
  const channel = await relay
    .connectAgent({ pid, ...agentBundle(), timeout: gilWaitS }, deliver, signal)
    .catch((error) => {
      const isUwsgi = workers.some(({ server }) => server === "uwsgi");
      throw isUwsgi && toPodbreakError(error).details.blocker === "gil" ? withoutThreads(pid) : error;
    });
  const where = { instance: instance.name, pid };
  const backend = new Agent(channel, nameOf(where));
  const hello = await orClose(backend, backend.call("hello", {}, signal));
  if (worker) return { backend, hello, way, ...where, inspection, ...asChildOf(worker) };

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

import { addAbortSignal, Readable } from "node:stream";
import type { ContainerInspectInfo } from "dockerode";
import * as z from "zod";
import { hasCode, PodbreakError } from "../../errors.js";
import { LogLineSplitter } from "../log-lines.js";
import { pollUntil } from "../polling.js";
import type { Engine } from "./engine.js";

const PODMAN_POLL_MS = 500;

/** Linux's signals in order, from number 1. `os.constants` has this machine's numbers, which may differ. */
const SIGNALS = (
  "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT " +
  "CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
).split(" ");
const REAL_TIME = { RTMIN: 34, RTMAX: 64 };

const StopSignal = z.object({ StopSignal: z.string() });
const Event = z.object({
  Action: z.string(),
  Actor: z.object({ Attributes: z.object({ signal: z.string().optional() }) }),
});

/**
 * Podman sends no event as a stop begins, and its `kill` event names no signal. It does show the state `stopping`,
 * which Docker lacks.
 */
export function whenStopping(engine: Engine, info: ContainerInspectInfo, signal: AbortSignal): Promise<void> {
  if (engine.isPodman) return pollUntil(() => isOver(engine, info, signal), PODMAN_POLL_MS, signal);
  return untilStopEvent(engine, info, signal);
}

async function untilStopEvent(engine: Engine, info: ContainerInspectInfo, signal: AbortSignal): Promise<void> {
  const stops = ["TERM", StopSignal.safeParse(info.Config).data?.StopSignal ?? "TERM"].map(numberOf);
  const options = {
    // The engine first replays the events that it still has, so a stop that has already begun is seen too.
    since: (Date.parse(info.State.StartedAt) / 1000).toFixed(3),
    filters: JSON.stringify({ type: ["container"], container: [info.Id], event: ["kill", "die"] }),
  };
  if (await isOver(engine, info, signal)) return;
  const body = await engine.stream({ path: "/events?", method: "GET", options, abortSignal: signal }, signal);
  if (!(body instanceof Readable)) throw new TypeError("The engine did not answer with a stream.");
  let cause: unknown;
  try {
    const lines = new LogLineSplitter(false);
    for await (const chunk of addAbortSignal(signal, body)) {
      for (const { text } of lines.push(chunk)) {
        const { Action, Actor } = Event.parse(JSON.parse(text));
        if (Action === "die" || (Action === "kill" && stops.includes(Number(Actor.Attributes.signal)))) return;
      }
    }
  } catch (error) {
    signal.throwIfAborted();
    cause = error;
  } finally {
    body.destroy();
  }
  throw new PodbreakError("RUNTIME_UNREACHABLE", "The engine's stream of events broke.", { hint: "Try again.", cause });
}

/** Whether this run of the container has ended or, on Podman, is being stopped. */
async function isOver(engine: Engine, info: ContainerInspectInfo, signal: AbortSignal): Promise<boolean> {
  try {
    const { State } = await engine.ask(
      (docker) => docker.getContainer(info.Id).inspect({ abortSignal: signal }),
      signal,
    );
    return !["running", "paused"].includes(State.Status) || State.StartedAt !== info.State.StartedAt;
  } catch (error) {
    if (hasCode(error, "TARGET_NOT_FOUND")) return true;
    throw error;
  }
}

/** A stop signal may be written as `3`, `QUIT`, `SIGQUIT` or `SIGRTMIN+3`. */
function numberOf(written: string): number {
  const name = written.toUpperCase().replace(/^SIG/, "");
  const [, base, offset = 0] = /^(RTMIN|RTMAX)([+-]\d+)?$/.exec(name) ?? [];
  if (base === "RTMIN" || base === "RTMAX") return REAL_TIME[base] + Number(offset);
  return SIGNALS.indexOf(name) + 1 || Number(name);
}

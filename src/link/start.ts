import type { Readable } from "node:stream";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { LOGS_WORK } from "../runtime/headroom.js";
import type { ExecStream, Instance } from "../runtime/instance.js";
import { unlessAborted, withDeadline } from "../waiting.js";
import { declaredIn, enoughRoom, type RelayHost, requireRoomToLoad } from "./headroom.js";
import { interpreterGuesses } from "./interpreters.js";
import { Link } from "./link.js";
import { bundle, pythonSource } from "./python.js";
import { Relay } from "./relay.js";

const GREETING = /^podbreak-relay (3\.(\d+)\S*)\n$/;
const OLDEST_MINOR = 9;
const GREETING_S = 30;

type Exec = (command: readonly string[], signal: AbortSignal) => Promise<ExecStream>;
type Attempt = { relay: Relay } | { python: string; complaint: string; tooOld?: string };

let packed: string | undefined;

export function relayBundle(): string {
  packed ??= bundle("loader.py", "podbreak_relay", "podbreak_injector");
  return packed;
}

/**
 * Starts a relay in the instance with whichever CPython 3.9 or later it has. The caller closes it. Where it can, it
 * gives the relay to `callAhead` a round trip sooner. Calls made there fail if the relay does not start.
 */
export async function startRelay(
  instance: Instance,
  pythonBin: string | undefined,
  signal: AbortSignal,
  callAhead?: (relay: Relay) => void,
): Promise<Relay> {
  requireRunning(instance);
  const failures: Exclude<Attempt, { relay: Relay }>[] = [];
  const place = { ...instance, limits: instance.config.limits ?? [] };
  for await (const guesses of inBatches(interpreterGuesses(instance, pythonBin, signal), place)) {
    const early = guesses.length === 1 ? callAhead : undefined;
    const attempts = await Promise.allSettled(
      guesses.map((python) => attempt((...args) => instance.exec(...args), python, place, signal, early)),
    );
    const outcomes = attempts.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
    const [relay, ...spare] = outcomes.flatMap((outcome) => ("relay" in outcome ? [outcome.relay] : []));
    await Promise.all(spare.map((each) => each.close()));
    if (relay) return relay;
    for (const each of attempts) if (each.status === "rejected") throw each.reason;
    failures.push(...outcomes.filter((outcome) => "python" in outcome));
  }
  const details = { tried: Object.fromEntries(failures.map(({ python, complaint }) => [python, complaint])) };
  const tooOld = failures.find((failure) => failure.tooOld)?.tooOld;
  if (tooOld) {
    throw new PodbreakError(
      "UNSUPPORTED_PYTHON",
      `${instance.name} has Python ${tooOld}, and podbreak needs 3.9 or later.`,
      {
        hint: `Upgrade the image's Python. ${mention.operation("logs")} and ${mention.operation("breakpoint_plan")} work without it.`,
        details,
      },
    );
  }
  throw new PodbreakError("NO_PYTHON", `No Python interpreter was found in ${instance.name}.`, {
    hint: `If it has one in an unusual place, pass its path as ${mention.setting("python_bin")}.`,
    details,
  });
}

/** Starts a relay in a helper container, with an interpreter that is known to be in the image. */
export async function startHelperRelay(start: Exec, python: string, name: string, signal: AbortSignal): Promise<Relay> {
  const outcome = await attempt(start, python, { name: `the helper of ${name}`, limits: [] }, signal);
  if ("relay" in outcome) return outcome.relay;
  throw new PodbreakError("INJECTION_FAILED", `The helper container did not start: ${outcome.complaint}`, {
    hint: `It needs ${python} to be in the image itself.`,
  });
}

export function requireRunning({ name, state, status, howToUnpause = "" }: Instance): void {
  if (state === "running") return;
  const next = state === "stopped" ? "Start it first." : "Wait until it runs.";
  throw new PodbreakError("TARGET_NOT_RUNNING", `${name} is not running: it is ${status}.`, {
    hint: state === "paused" ? howToUnpause : `${next} ${LOGS_WORK}`,
    details: { state, status },
  });
}

/** Under a limit the guesses go one by one, since the room that is found is room for one relay. */
async function* inBatches(batches: AsyncIterable<string[]>, { limits }: RelayHost): AsyncGenerator<string[]> {
  for await (const batch of batches) yield* limits.length > 0 ? batch.map((guess) => [guess]) : [batch];
}

async function attempt(
  exec: Exec,
  python: string,
  place: RelayHost,
  signal: AbortSignal,
  callAhead?: (relay: Relay) => void,
): Promise<Attempt> {
  const { name } = place;
  const bootstrap = pythonSource("bootstrap.py").replace(/ *#.*/g, "").replace(/\n+/g, "\n").trim();
  const stream = await exec([python, "-I", "-S", "-B", "-c", bootstrap], signal);
  const silent = () =>
    new PodbreakError("TIMEOUT", `${python} did not start in ${name}.`, { hint: "It may be overloaded." });
  const hear = () =>
    withDeadline(GREETING_S, silent, signal, (limited) => unlessAborted(nextLine(stream.stdout), limited));
  const send = (text: string) => stream.stdin.write(`${Buffer.byteLength(text)}\n${text}`);
  try {
    const code = relayBundle(); // read while Python starts
    const line = await hear();
    const [, version, minor] = GREETING.exec(line) ?? [];
    if (Number(minor) >= OLDEST_MINOR) {
      send(pythonSource("podbreak_relay/cgroups.py"));
      send(enoughRoom(place, stream));
      send(declaredIn(place));
      send(code);
      const hasRoom = hear().then((report) => requireRoomToLoad(report, place, stream));
      const relay = new Relay(new Link(stream, name, hasRoom));
      callAhead?.(relay);
      await hasRoom;
      return { relay };
    }
    await stream.close();
    const failure = stream.failure?.();
    if (failure) throw failure;
    const complaint = `${line} ${stream.diagnostics()}`.trim().slice(0, 300);
    return { python, complaint, tooOld: version ?? (complaint.includes("Unknown option: -I") ? "2" : undefined) };
  } catch (error) {
    await stream.close();
    throw error;
  }
}

/** Leaves what follows the line in the stream. */
function nextLine(stdout: Readable): Promise<string> {
  if (stdout.readableEnded || stdout.destroyed) return Promise.resolve("");
  return new Promise((resolve) => {
    let text = "";
    const finish = () => {
      stdout.off("data", collect).off("end", finish).off("close", finish).pause();
      resolve(text);
    };
    const collect = (chunk: Buffer) => {
      const end = chunk.indexOf("\n") + 1 || chunk.length;
      text += chunk.subarray(0, end).toString();
      if (text.includes("\n") || text.length > 1000) finish();
      if (end < chunk.length) stdout.unshift(chunk.subarray(end));
    };
    stdout.on("data", collect).once("end", finish).once("close", finish).resume();
  });
}

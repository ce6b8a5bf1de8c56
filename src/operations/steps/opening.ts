import type { StartLine } from "../../listener/start-line.js";
import { parseTarget, type TcpTarget } from "../../runtime/target.js";
import { Fleet } from "../../session/fleet.js";
import type { Duty } from "../../session/member.js";
import { Session, type SessionOptions } from "../../session/session.js";
import { register } from "../fields/session.js";
import { checkoutOf, fleetOptionsOf, keyOf, type TargetInput } from "../fields/target.js";
import type { Call } from "../pipeline/operation.js";
import type { Named } from "../pipeline/sessions.js";
import { DebuggerLog } from "./debugger-log.js";

const NO_AGENT =
  "This is the service's own debugpy, with no agent beside it. Nothing keeps a paused worker's heartbeat going, " +
  "so a server's time-out (gunicorn's is 30 s) can kill it. Listing an object runs its properties.";

export interface OpeningInput extends TargetInput {
  port: number;
  max_pause_s?: number;
  log_to?: string;
  configure_subprocess?: boolean;
}

export function addressOf(target: string): TcpTarget | undefined {
  const parsed = parseTarget(target);
  return parsed.kind === "tcp" ? parsed : undefined;
}

/** The session that has these processes already. */
export function findOpen(input: TargetInput, call: Call): Named | undefined {
  const address = addressOf(input.container);
  const atAddress = address && call.sessions.find(address);
  // A port that was merely asked for may well be another debugpy's.
  if (
    atAddress &&
    (atAddress.endpoint?.port === address.port || addressOf(atAddress.session.options.target)?.port === address.port)
  )
    return atAddress;
  return call.sessions.all.find(({ key, session }) => key === keyOf(input, call) && session.options.pid === input.pid);
}

/** Attaches to a target, by its own debugpy where one listens and else by injection. */
export async function openSession(
  input: OpeningInput,
  { startLine, listen }: { startLine: StartLine; listen: boolean },
  call: Call,
): Promise<Named> {
  call.sessions.requireRoom();
  call.progress(`Attaching to ${input.container}`);
  const address = addressOf(input.container);
  const checkout = checkoutOf(input, call);
  const log = input.log_to ? new DebuggerLog() : undefined;
  if (log) call.note("The debugger's log is kept in memory, not in the container. debugpy_debugpy_logs shows it.");

  const recruit = async ({ start, note }: Duty, signal: AbortSignal) => {
    const duty: Duty = {
      note,
      start(member, signal) {
        log?.follow(member);
        if (member.way === "listener") note(NO_AGENT);
        return start(member, signal);
      },
    };
    if (address) {
      const { ProcessesAtAddress } = await import("../../listener/at-address.js");
      return ProcessesAtAddress.attach({ address, checkout, startLine, ...duty }, signal);
    }
    const { throughListener } = await import("../../listener/in-container.js");
    const fleet = await fleetOptionsOf(input, call);
    return Fleet.following(
      { ...fleet, children: input.configure_subprocess, firstWay: throughListener(checkout, startLine) },
      duty,
      signal,
    );
  };
  const options: SessionOptions = {
    target: input.container,
    checkout,
    pid: input.pid,
    maxPause: input.max_pause_s,
    debugpy: address ? false : call.settings.debugpy,
    masked: call.settings.redact !== false,
    recruit,
  };
  const session = await Session.attach(options, call.signal);
  const named = await register(session, keyOf(input, call), input.port, call, {
    listen,
    onConfigured: startLine.release,
  });
  named.log = log;
  if (address) {
    named.aliases.unshift(address);
    endWithLastProcess(named, call);
  }
  return named;
}

/** An address has no runtime that could say when its program is back. */
function endWithLastProcess(named: Named, { sessions }: Call): void {
  const { session } = named;
  session
    .wait(() => session.members.length === 0 || undefined, Infinity, new AbortController().signal)
    .then(() => sessions.close(named))
    .catch(() => {});
}

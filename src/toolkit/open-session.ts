import type { WaitForClient } from "../agent/listener/wait-for-client.js";
import { Session } from "../debugger/session.js";
import { HOST } from "../editor/launch-configuration.js";
import { messageOf } from "../errors.js";
import { mention } from "../hints.js";
import type { Inspections } from "../inspect/inspections.js";
import { childrenToFollow } from "../workers/child-choice.js";
import { TargetWorkers } from "../workers/target-workers.js";
import type { WorkerSource } from "../workers/worker-source.js";
import { filterOf } from "./fields/requests.js";
import { checkoutOf, type TargetInput, targetOf, workersOptionsOf } from "./fields/target.js";
import type { Call } from "./operation.js";
import type { SessionEntry } from "./sessions.js";

export interface OpeningInput extends TargetInput {
  port: number;
  max_pause_s?: number;
  just_my_code?: boolean;
  only?: string[];
  log_to?: string;
  configure_subprocess?: boolean;
}

/** The open session that is attached to the target's processes already, if there is one. */
export function findOpen(input: TargetInput, call: Call): SessionEntry | undefined {
  const { address, key } = targetOf(input, call);
  const found = address && call.sessions.find(address);
  // A port that was merely asked for may well be another debugpy's.
  if (found && [found.endpoint?.port, found.debugpyAt?.port].includes(address.port)) return found;
  return call.sessions.all.find((entry) => entry.key === key && entry.session.options.pid === input.pid);
}

/** Attaches to a target, by its own debugpy where one listens and else by injection. */
export async function openSession(
  input: OpeningInput,
  waitForClient: WaitForClient,
  call: Call,
  inspections?: Inspections,
): Promise<SessionEntry> {
  const requests = filterOf({ only: input.only });
  call.sessions.requireRoom();
  call.progress(`Attaching to ${input.container}`);
  const { address, key } = targetOf(input, call);
  const checkout = checkoutOf(input, call);
  if (input.log_to) {
    call.note(
      `The debugger's log is kept in memory, not in the container. ${mention.operation("debugpy_logs")} shows it.`,
    );
  }
  const source: WorkerSource = address
    ? new (await import("../workers/at-address.js")).ProcessesAtAddress({ address, checkout, waitForClient })
    : new TargetWorkers({
        ...workersOptionsOf(input, call),
        inspections,
        needs: "start_debugger",
        children: childrenToFollow({ withChildren: input.configure_subprocess, pid: input.pid, requests }),
        waitForClient,
      });
  const options = {
    target: input.container,
    checkout,
    pid: input.pid,
    maxPause: input.max_pause_s,
    stepsIntoLibraries: input.just_my_code === false,
    requests,
    debugpy: call.settings.debugpy,
    masked: call.isMasked,
    keepsLog: Boolean(input.log_to),
  };
  const session = await Session.attach(source, options, call.signal);
  const entry = await register(session, key, input.port, call, waitForClient.release);
  if (address) {
    entry.debugpyAt = address;
    entry.aliases.unshift(address);
    endWithLastProcess(entry, call);
  }
  return entry;
}

/**
 * Gives a new session its address, on which editors can connect if they may run code. Port 0 means any.
 * `onConfigured` runs whenever an editor has set its first breakpoints.
 */
export async function register(
  session: Session,
  key: string,
  askedPort: number,
  call: Call,
  onConfigured?: () => Promise<void>,
): Promise<SessionEntry> {
  const { EditorEndpoint } = await import("../editor/endpoint.js");
  const listen = call.editors !== false;
  const unused = call.sessions.unusedPort(askedPort);
  const isAllowed = listen && call.allows("execute");
  if (listen && !isAllowed) call.note("No port is open for editors, since the policy does not let them run code.");
  const endpoint = isAllowed
    ? await EditorEndpoint.open(session, unused, onConfigured).catch((error) => void call.note(messageOf(error)))
    : undefined;
  const port = endpoint?.port ?? unused;
  if (endpoint && ![0, port].includes(askedPort))
    call.note(`Port ${askedPort} is taken, so editors connect to port ${port}.`);
  return call.sessions.add({ session, key, host: HOST, port, aliases: [{ host: HOST, port: askedPort }], endpoint });
}

/** A session on an address ends with its last process, since no runtime can report that the program is back. */
function endWithLastProcess(entry: SessionEntry, { sessions }: Call): void {
  const { session } = entry;
  session
    .wait(() => session.debuggees.length === 0 || undefined, Infinity, new AbortController().signal)
    .then(() => sessions.close(entry))
    .catch(() => {});
}

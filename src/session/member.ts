import type { AgentConnection } from "../inject/agent.js";
import type { Hello } from "../inject/protocol.js";
import type { Inspection } from "../inspect/inspection.js";
import type { SourceMap } from "../inspect/source/source-map.js";

/** A process that is being debugged. */
export interface Member {
  readonly agent: AgentConnection;
  readonly hello: Hello;
  /** How the agent got in. */
  readonly way: string;
  /** The name of its container or pod. */
  readonly instance: string;
  readonly pid: number;
  readonly sources: SourceMap;
  /** Unset where podbreak has no relay beside the process. */
  readonly inspection?: Inspection;
  /** podbreak started it, so it serves nobody, and its output does not go to its instance's log. */
  readonly hasOwnOutput?: boolean;
}

/** Where a session's members come from. */
export interface Crew {
  readonly members: Member[];
  /** Set where podbreak started the program. `exitCode` is set once it has exited. */
  readonly program?: { readonly exitCode: number | undefined };
  close(): Promise<void>;
}

/** What the members are for. */
export interface Duty {
  /** Puts the member to work. If this throws, its agent is switched off again. */
  start(member: Member, signal: AbortSignal): Promise<void>;
  note(text: string): void;
}

export function nameOf({ instance, pid }: Pick<Member, "instance" | "pid">): string {
  return `process ${pid} of ${instance}`;
}

/** The guard keeps the agent's faults from the service, and the user must still hear of them. */
export function noteFaults(member: Member, note: (text: string) => void): void {
  member.agent.on("event", (event) => {
    if (event.event !== "faulted") return;
    note(`The agent in ${nameOf(member)} failed, and may have missed a hit. Please report this: ${event.diagnostic}`);
  });
}

/** The folders whose code is the user's own. */
export function applicationRoots({ sources }: Member): string[] {
  return sources.mappings.map(({ remote_root }) => remote_root);
}

/** Tells this podbreak's agents from another's in the same process. */
export const OWNER = crypto.randomUUID();

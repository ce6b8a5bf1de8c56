import type { OutputStream } from "../link/protocol.js";
import type { Debuggee, Greeted } from "./debuggee.js";

/** Of a longer line of output, only this much is kept. */
export const MAX_OUTPUT_CHARS = 2000;

/** Finds the processes to debug, and attaches to them. Making one changes nothing. */
export interface WorkerSource {
  /** The processes that are attached now. */
  readonly debuggees: Debuggee[];
  /** A sentence for each reason why code may have run unseen. */
  readonly blindSpots?: string[];
  /** True if every process has a debugpy of its own, so that podbreak's copy is not needed. */
  readonly hasOwnDebugpy?: boolean;
  /** Set if podbreak starts the processes. The exit code is undefined until the program has exited. */
  readonly program?: { readonly exitCode: number | undefined };
  /** Attaches to the processes that are there, and then to those that appear. If it fails, nothing is left attached. */
  start(observer: WorkerObserver, signal: AbortSignal): Promise<void>;
  /** Detaches from all of them. */
  close(): Promise<void>;
}

/** Uses the processes of a source: a session, a snapshot, or another probe. */
export interface WorkerObserver {
  /** A chance to begin what needs no source map. It is not given for every process, and `onAttach` may not follow. */
  onGreeting?(process: Greeted, signal: AbortSignal): void;
  /** Sets up one process. If this throws, the source detaches from that process again. */
  onAttach(debuggee: Debuggee, signal: AbortSignal): Promise<void>;
  /** Takes a remark for the user. */
  note(text: string): void;
  /** Called when a worker or a replica that appeared later has been given up on. */
  onUnreachable?(): void;
  /** Takes a line that a launched program wrote. */
  onOutput?(line: { stream: OutputStream; text: string; instance: string }): void;
  /** Called when a launched program has started or exited, with what the user is to be told of that. */
  onProgramChange?(news?: string): void;
}

import type { Session } from "../debugger/session.js";
import type { EventSender } from "./event-sender.js";
import type { OwnBreakpoints } from "./own-breakpoints.js";
import type { OwnStops } from "./own-stops.js";
import type { References } from "./references.js";

export interface EditorOptions {
  /** The name under which the session records this editor's breakpoints. */
  name: string;
  /** Whether secrets in values are masked. */
  masked: boolean;
  /** Called once the editor has set its first breakpoints. */
  onConfigured?(): Promise<void>;
}

/** What the handler of a request has to work with. */
export interface EditorState {
  readonly session: Session;
  readonly options: EditorOptions;
  readonly breakpoints: OwnBreakpoints;
  readonly ownStops: OwnStops;
  readonly references: References;
  readonly events: EventSender;
  /** Aborts when the editor leaves. */
  readonly signal: AbortSignal;
  /** Whether library frames are left out of stacks and steps. */
  justMyCode: boolean;
  /** Removes the breakpoints that this editor set, and resumes the threads that only it was holding. */
  leave(): Promise<void>;
}

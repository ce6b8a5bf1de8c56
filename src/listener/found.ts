import type { Hello } from "../inject/protocol.js";
import type { Inspection } from "../inspect/inspection.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import type { ListenerAgent } from "./agent.js";

/** A process behind a listening debugpy, in the shape of a session's member. */
export interface Found {
  agent: ListenerAgent;
  hello: Hello;
  way: "listener";
  instance: string;
  pid: number;
  sources: SourceMap;
  inspection?: Inspection;
}

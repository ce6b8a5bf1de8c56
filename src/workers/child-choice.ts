import type { RequestFilter } from "../agent/request-protocol.js";
import type { WayOptions } from "./ways/way.js";

export interface ChildChoice {
  /** What the user said, if anything. */
  withChildren?: boolean;
  pid?: number;
  requests: RequestFilter | null;
}

/** A child serves no request, so a probe that needs one has nothing to see there. */
export function childrenToFollow({ withChildren, pid, requests }: ChildChoice): WayOptions["children"] {
  if (withChildren === false || requests?.is_required) return undefined;
  if (withChildren) return "all";
  return pid === undefined ? "likely" : undefined;
}

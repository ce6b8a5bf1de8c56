import { type Define, LOCATION } from "./define.js";
import { collect, count } from "./values.js";

export interface CapturingFlags {
  at?: string[];
  exception?: string;
  if?: string;
  hits?: number;
  request?: string;
  requestPort?: number;
  replay?: boolean;
  pid?: number;
}

export function addCapturingCommands(command: Define): void {
  command(
    "snapshot [target]",
    "Capture stack and locals without pausing, then detach",
    () => import("../commands/snapshot.js"),
    "snapshot compose/api --replay",
    "snapshot deploy/api --at shop/pricing.py:17 --if 'covered_cents == 0' --hits 3",
    "snapshot compose/api --exception KeyError --timeout 5m",
  )
    .option("--at <location>", `${LOCATION} (default: the plan's first target)`, collect)
    .option("--exception <type>", "capture where this is raised, even if it is caught")
    .option("--if <expression>", "capture only when this is true")
    .option("--hits <count>", "how many captures to wait for (default: 1)", count)
    .option("--request <request>", "send this once armed, such as 'GET /orders/7'")
    .option("--replay", "send the plan's failing request again; GET or HEAD only")
    .option("--request-port <port>", "the container's port to send it to", count)
    .option("--pid <pid>", "only this process", count);

  command(
    "stacks [target]",
    "Show where every thread and asyncio task is",
    () => import("../commands/stacks.js"),
    "stacks compose/api",
  ).option("--pid <pid>", "only this process", count);
}

import { type Define, LOCATION } from "./define.js";
import { collect, count, duration } from "./values.js";

export interface AttachingFlags {
  break?: string[];
  plan?: boolean;
  pid?: number;
  maxPause?: number;
}

export function addAttachCommand(command: Define): void {
  command(
    "attach [target]",
    "Open a debugger prompt on every worker",
    () => import("../commands/attach.js"),
    "attach compose/api --plan",
    "attach deploy/api -n shop -b shop/pricing.py:17",
  )
    .option("-b, --break <location>", LOCATION, collect)
    .option("--plan", "break at the plan's first target")
    .option("--pid <pid>", "only this process", count)
    .option(
      "--max-pause <duration>",
      "resume a thread after this long, whatever probes allow (default: 10m)",
      duration,
    );
}

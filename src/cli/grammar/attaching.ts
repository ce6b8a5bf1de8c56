import { InvalidArgumentError } from "commander";
import { type Define, LOCATION } from "./define.js";
import { collect, count, duration } from "./values.js";

export interface AttachingFlags {
  break?: string[];
  plan?: boolean;
  pid?: number;
  maxPause?: number;
  listen?: number | true;
  writeLaunch?: boolean;
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("Expected a port, or 0 for any. A target goes before --listen.");
}

export function addAttachCommand(command: Define): void {
  command(
    "attach [target]",
    "Debug every worker, at a prompt or in an editor",
    () => import("../commands/attach.js"),
    "attach compose/api --plan",
    "attach deploy/api -n shop -b shop/pricing.py:17",
    "attach compose/api --listen --write-launch",
  )
    .option("-b, --break <location>", LOCATION, collect)
    .option("--plan", "break at the plan's first target")
    .option("--listen [port]", "serve editors on this loopback port (default: 5678), with no prompt", port)
    .option("--write-launch", "as --listen, and add the configuration to .vscode/launch.json")
    .option("--pid <pid>", "only this process", count)
    .option(
      "--max-pause <duration>",
      "resume a thread after this long, whatever probes allow (default: 10m)",
      duration,
    );
}

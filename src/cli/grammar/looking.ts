import type { Define } from "./define.js";
import { count, duration } from "./values.js";

export interface LookingFlags {
  allNamespaces?: boolean;
  tail?: number;
  since?: number;
  follow?: boolean;
  previous?: boolean;
  logs?: string;
}

export function addLookingCommands(command: Define): void {
  command(
    "get [kind]",
    "List what can be debugged: targets (the default), pods or processes",
    () => import("../commands/get.js"),
    "get",
    "get -n shop",
  ).option("-A, --all-namespaces", "list the pods of every namespace");

  command(
    "describe [target]",
    "Show processes, mappings and the way in; injects nothing",
    () => import("../commands/describe.js"),
    "describe compose/api",
  );

  command(
    "logs [target]",
    "Print the logs of all replicas, in order",
    () => import("../commands/logs.js"),
    "logs compose/api --tail 50 -f",
  )
    .option("--tail <lines>", "only the last lines of each replica", count)
    .option("--since <duration>", "only lines newer than this", duration)
    .option("-f, --follow", "keep printing new lines")
    .option("-p, --previous", "the run before the last restart");

  command(
    "plan [target]",
    "Name the failing line from the logs; injects nothing",
    () => import("../commands/plan.js"),
    "plan compose/api",
    "plan --logs crash.log",
  )
    .option("--logs <file>", "plan from a saved log, or - for standard input")
    .option("--tail <lines>", "how many lines of each replica to read", count);
}

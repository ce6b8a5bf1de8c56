import { InvalidArgumentError, Option } from "commander";
import { EFFECTS, type Effect } from "../../guard/policy/effects.js";
import type { Define } from "./define.js";
import { duration } from "./values.js";

export interface ServingFlags {
  allow?: Effect;
  policy?: string;
  auditLog?: string;
  http?: number;
  bind?: string;
  allowedHost?: string[];
  tokenFile?: string;
  idleTimeout?: number;
}

export function addMcpCommand(command: Define): void {
  command(
    "mcp",
    "Serve the tools to MCP clients, on stdio or over HTTP",
    () => import("../commands/mcp.js"),
    "mcp --source ~/src/shop",
    "mcp --allow debug --policy policy.yaml --audit-log audit.jsonl",
    "mcp --http 8765 --token-file ~/.podbreak-token",
  )
    .addOption(new Option("--allow <effect>", "the most that a call may do (default: execute)").choices(EFFECTS))
    .option("--policy <file>", "rules for tools, targets, namespaces and contexts, in YAML or JSON")
    .option("--audit-log <file>", "append a masked JSON line for each call")
    .option("--http <port>", "serve Streamable HTTP at /mcp instead of stdio; 0 takes a free port", port)
    .option("--bind <address>", "the address for --http (default: 127.0.0.1)")
    .option("--allowed-host <name>", "a Host to accept besides loopback; repeatable", collect)
    .option("--token-file <file>", "the bearer token (default: $PODBREAK_TOKEN, else a new one that is printed)")
    .option("--idle-timeout <duration>", "end a session unused for this long (default: 15m with --http)", duration);
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Expected a port from 0 to 65535.");
}

function collect(name: string, earlier: string[] = []): string[] {
  return [...earlier, name];
}

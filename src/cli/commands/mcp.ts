import { PodbreakError } from "../../errors.js";
import { preloadSoon } from "../../mcp/preload.js";
import { parseSelection, type Selection } from "../../mcp/selection.js";
import { createServer, LONGEST_CALL_S } from "../../mcp/server.js";
import { serveStdio } from "../../mcp/stdio.js";
import { mcpWords, toolName } from "../../mcp/vocabulary.js";
import { TOOLS } from "../../operations/catalogue.js";
import { AuditLog } from "../../toolkit/audit.js";
import { EFFECTS, lowerOf } from "../../toolkit/policy/effects.js";
import { OPEN_POLICY, type Policy } from "../../toolkit/policy/policy.js";
import { Toolkit } from "../../toolkit/toolkit.js";
import { whenAborted } from "../../waiting.js";
import { defineCommand, type OwnValues } from "../command.js";
import type { Shell } from "../shell.js";

/** Over stdio a session ends with its client. Over HTTP nothing says that a client has gone. */
const HTTP_IDLE_S = 15 * 60;
/** Below this, the fields of a stop leave no room for its values. */
const SMALLEST_RESULT_KB = 16;

const OPTIONS = {
  tools: ["--tools <names>", "list only these, with commas between; core is all that needs no stepping (default: all)"],
  maxResult: ["--max-result <kilobytes>", "cut larger results (default: 48, unless a call asks for more)", "count"],
  allow: ["--allow <effect>", "the most that a call may do (default: execute)", EFFECTS],
  policy: ["--policy <file>", "rules for tools, targets, namespaces and contexts, in YAML or JSON"],
  auditLog: ["--audit-log <file>", "append a masked JSON line for each call"],
  http: ["--http <port>", "serve Streamable HTTP at /mcp instead of stdio; 0 takes a free port", "port"],
  bind: ["--bind <address>", "the address for --http (default: 127.0.0.1)"],
  allowedHost: ["--allowed-host <name>", "a Host to accept besides loopback; repeatable", "collect"],
  tokenFile: ["--token-file <file>", "the bearer token (default: $PODBREAK_TOKEN, else a new one that is printed)"],
  idleTimeout: [
    "--idle-timeout <duration>",
    "end a session unused for this long (default: 15m with --http)",
    "duration",
  ],
} as const;
type Serving = OwnValues<typeof OPTIONS>;

export const command = defineCommand({
  line: {
    usage: "mcp",
    summary: "Serve the tools to MCP clients, on stdio or over HTTP",
    examples: [
      "mcp --source ~/src/shop",
      "mcp --tools core,launch",
      "mcp --allow debug --policy policy.yaml --audit-log audit.jsonl",
      "mcp --http 8765 --token-file ~/.podbreak-token",
    ],
  },
  own: OPTIONS,
  run: (shell, { own }) => serve(shell, own),
});

async function serve(shell: Shell, serving: Serving): Promise<void> {
  const { http, bind, allowedHost, tokenFile, auditLog, idleTimeout } = serving;
  if (http === undefined && (bind ?? allowedHost ?? tokenFile) !== undefined) {
    throw new PodbreakError("INVALID_ARGUMENT", "--bind, --allowed-host and --token-file need --http.", {
      hint: "Add --http PORT, or leave them out to serve on stdio.",
    });
  }
  const selection = serving.tools === undefined ? undefined : parseSelection(serving.tools);
  const maxBytes = maxBytesOf(serving);
  const policy = await policyOf(serving);
  const audit = auditLog === undefined ? undefined : new AuditLog(auditLog);
  const { settings } = shell.toolkit;
  const vocabulary = mcpWords((tool, input) => toolkit.offers(tool, input), settings);
  const toolkit: Toolkit = new Toolkit(settings, {
    policy,
    audit,
    vocabulary,
    offered: selection && [...selection.keys()],
  });
  noteRefused(shell, selection, toolkit);
  toolkit.sessions.expireAfter(idleTimeout ?? (http === undefined ? Infinity : HTTP_IDLE_S));

  const fromEnvironment = Number(process.env.DEBUGPY_MCP_TIMEOUT);
  const timeout = shell.flags.timeout ?? (fromEnvironment > 0 ? Math.min(fromEnvironment, LONGEST_CALL_S) : undefined);
  preloadSoon(settings);
  const newServer = () => createServer(toolkit, { timeout, selection, maxBytes });
  try {
    await (http === undefined
      ? serveStdio(newServer(), shell.signal)
      : serveHttp(shell, { ...serving, http }, newServer));
  } finally {
    await toolkit.close();
  }
}

function maxBytesOf({ maxResult }: Serving): number | undefined {
  if (maxResult === undefined) return undefined;
  if (maxResult >= SMALLEST_RESULT_KB) return maxResult * 1000;
  throw new PodbreakError("INVALID_ARGUMENT", `--max-result must be at least ${SMALLEST_RESULT_KB}.`, {
    hint: "It is in kilobytes, and counts a result's text and its structured copy together.",
  });
}

function noteRefused({ terminal }: Shell, selection: Selection | undefined, toolkit: Toolkit): void {
  const refused = TOOLS.filter((tool) => selection?.has(tool.name) && !toolkit.offers(tool)).map(toolName);
  if (refused.length > 0) terminal.note(`The policy does not allow these of --tools: ${refused.join(", ")}.`);
}

/** Of `--allow` and the file's `allow`, the lower holds. */
async function policyOf({ policy: file, allow = "execute" }: Serving): Promise<Policy> {
  const names = TOOLS.map(({ name }) => name);
  const policy =
    file === undefined ? OPEN_POLICY : await (await import("../../toolkit/policy/file.js")).readPolicy(file, names);
  return { ...policy, allow: lowerOf(allow, policy.allow) };
}

async function serveHttp(
  shell: Shell,
  serving: Serving & { http: number },
  newServer: () => ReturnType<typeof createServer>,
): Promise<void> {
  const { http: port, bind = "127.0.0.1", allowedHost: hosts = [], tokenFile } = serving;
  const [{ listen }, { findToken }] = await Promise.all([
    import("../../mcp/http/listener.js"),
    import("../../mcp/http/token.js"),
  ]);
  const { token, isNew } = await findToken(tokenFile, process.env.PODBREAK_TOKEN);
  const listener = await listen({ bind, port, token, hosts }, newServer);
  if (isNew) shell.terminal.aside(`Authorization: Bearer ${token}`);
  shell.terminal.aside(`Serving MCP at ${listener.url}`);
  await whenAborted(shell.signal);
  await listener.close();
}

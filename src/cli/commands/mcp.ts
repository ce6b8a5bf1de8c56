import { once } from "node:events";
import { PodbreakError } from "../../errors.js";
import { AuditLog } from "../../guard/audit.js";
import { lowerOf } from "../../guard/policy/effects.js";
import { OPEN_POLICY, type Policy } from "../../guard/policy/policy.js";
import { createServer, LONGEST_CALL_S } from "../../mcp/server.js";
import { serveStdio } from "../../mcp/stdio.js";
import { TOOLS } from "../../operations/catalogue.js";
import { Toolkit } from "../../operations/pipeline/toolkit.js";
import type { Flags, Runner } from "../flags.js";
import type { Shell } from "../shell.js";

/** Over stdio a session ends with its client. Over HTTP nothing says that a client has gone. */
const HTTP_IDLE_S = 15 * 60;

export const run: Runner = async (shell) => {
  const { http, bind, allowedHost, tokenFile, auditLog, idleTimeout } = shell.flags;
  if (http === undefined && (bind ?? allowedHost ?? tokenFile) !== undefined) {
    throw new PodbreakError("INVALID_ARGUMENT", "--bind, --allowed-host and --token-file need --http.", {
      hint: "Add --http PORT, or leave them out to serve on stdio.",
    });
  }
  const policy = await policyOf(shell.flags);
  const audit = auditLog === undefined ? undefined : new AuditLog(auditLog);
  const toolkit = new Toolkit(shell.toolkit.settings, { policy, audit });
  toolkit.sessions.expireAfter(idleTimeout ?? (http === undefined ? Infinity : HTTP_IDLE_S));

  const fromEnvironment = Number(process.env.DEBUGPY_MCP_TIMEOUT);
  const timeout = shell.flags.timeout ?? (fromEnvironment > 0 ? Math.min(fromEnvironment, LONGEST_CALL_S) : undefined);
  const newServer = () => createServer(toolkit, timeout);
  try {
    await (http === undefined ? serveStdio(newServer(), shell.signal) : serveHttp(shell, http, newServer));
  } finally {
    await toolkit.close();
  }
};

/** Of `--allow` and the file's `allow`, the lower holds. */
async function policyOf({ policy: file, allow = "execute" }: Flags): Promise<Policy> {
  const names = TOOLS.map(({ name }) => name);
  const policy =
    file === undefined ? OPEN_POLICY : await (await import("../../guard/policy/file.js")).readPolicy(file, names);
  return { ...policy, allow: lowerOf(allow, policy.allow) };
}

async function serveHttp(shell: Shell, port: number, newServer: () => ReturnType<typeof createServer>): Promise<void> {
  const { bind = "127.0.0.1", allowedHost: hosts = [], tokenFile } = shell.flags;
  const [{ listen }, { findToken }] = await Promise.all([
    import("../../mcp/http/listener.js"),
    import("../../mcp/http/token.js"),
  ]);
  const { token, isNew } = await findToken(tokenFile, process.env.PODBREAK_TOKEN);
  const listener = await listen({ bind, port, token, hosts }, newServer);
  if (isNew) shell.terminal.aside(`Authorization: Bearer ${token}`);
  shell.terminal.aside(`Serving MCP at ${listener.url}`);
  if (!shell.signal.aborted) await once(shell.signal, "abort");
  await listener.close();
}

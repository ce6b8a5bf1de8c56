import { createServer, LONGEST_CALL_S } from "../../mcp/server.js";
import { serveStdio } from "../../mcp/stdio.js";
import type { Runner } from "../flags.js";

export const run: Runner = async (shell) => {
  const fromEnvironment = Number(process.env.DEBUGPY_MCP_TIMEOUT);
  const timeout = shell.flags.timeout ?? (fromEnvironment > 0 ? Math.min(fromEnvironment, LONGEST_CALL_S) : undefined);
  await serveStdio(createServer(shell.toolkit, timeout), shell.signal);
};

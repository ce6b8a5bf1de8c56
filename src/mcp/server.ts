import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { PodbreakError } from "../errors.js";
import { TOOLS } from "../operations/catalogue.js";
import { failureOf, type Result } from "../operations/pipeline/result.js";
import type { Toolkit } from "../operations/pipeline/toolkit.js";
import { packageVersion } from "../package-files.js";
import { serveResources } from "./resources.js";
import { toolName, toolOf } from "./tools.js";

/** Clients commonly give up on a call after 60 s. */
export const LONGEST_CALL_S = 55;

const INSTRUCTIONS =
  "podbreak debugs Python services that are already running in Docker, Compose or Kubernetes. " +
  "For a failing request, call debugpy_breakpoint_plan, then debugpy_snapshot with replay, which pauses nothing. " +
  "For a hang, call debugpy_stacks. To step through code: debugpy_attach, debugpy_set_breakpoint, debugpy_wait_for_stop, " +
  "and at the end debugpy_session_stop. Files and lines are the local checkout's.";

/** The low-level server, because the SDK's `McpServer` refuses bad arguments before we can give them a code. */
export function createServer(toolkit: Toolkit, timeout = LONGEST_CALL_S): Server {
  const server = new Server(
    { name: "podbreak", version: packageVersion() },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: TOOLS.map(toolOf) }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const operation = TOOLS.find((each) => toolName(each) === params.name);
    if (!operation) {
      const error = new PodbreakError("INVALID_ARGUMENT", `There is no tool named ${params.name}.`, {
        hint: "List the tools.",
      });
      return toolResult({ ok: false, error: failureOf(error), notes: [] });
    }
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const onProgress = (message: string) => {
      if (progressToken === undefined) return;
      sendNotification({
        method: "notifications/progress",
        params: { progressToken, progress: ++progress, message },
      }).catch(() => {});
    };
    return toolResult(await toolkit.call(operation, params.arguments ?? {}, { signal, timeout, onProgress }));
  });

  serveResources(server, toolkit);
  return server;
}

function toolResult(result: Result): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result, isError: !result.ok };
}

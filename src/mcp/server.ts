import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { PodbreakError } from "../errors.js";
import { TOOLS } from "../operations/catalogue.js";
import { packageVersion } from "../package-files.js";
import { closest } from "../spelling.js";
import type { Result } from "../toolkit/result.js";
import { MAX_REPLY_BYTES } from "../toolkit/size.js";
import type { Toolkit } from "../toolkit/toolkit.js";
import { answerValidator, approverFor } from "./approval.js";
import { startProgress } from "./progress.js";
import { servePrompts } from "./prompts.js";
import { serveResources } from "./resources.js";
import { listTools } from "./tools.js";
import { toolName } from "./vocabulary.js";

/** Clients commonly give up on a call after 60 s. */
export const LONGEST_CALL_S = 55;

const INSTRUCTIONS =
  "podbreak debugs Python services that are already running in Docker, Compose or Kubernetes. " +
  "For a failing request, call debugpy_breakpoint_plan, then debugpy_snapshot with replay, which pauses nothing. " +
  "If the logs show nothing, give it status. For a wrong or slow answer, call debugpy_record. " +
  "For a hang, call debugpy_stacks; for a slow service, debugpy_profile; for a leak, debugpy_heap. " +
  "To step through code: debugpy_attach, debugpy_set_breakpoint, debugpy_wait_for_stop, " +
  "and at the end debugpy_session_stop. Files and lines are the local checkout's.";

/** The low-level server, because the SDK's `McpServer` refuses bad arguments before we can give them a code. */
export function createServer(toolkit: Toolkit, timeout = LONGEST_CALL_S): Server {
  const server = new Server(
    { name: "podbreak", version: packageVersion() },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS, jsonSchemaValidator: answerValidator },
  );

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(TOOLS, toolkit) }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification, requestId }) => {
    const { name, arguments: input = {} } = params;
    const client = server.getClientVersion()?.name;
    const operation = TOOLS.find((each) => toolName(each) === name);
    if (!operation) return toolResult(toolkit.reject(name, input, unknownTool(name, toolkit), client));

    const progress = startProgress(params._meta?.progressToken, sendNotification);
    const approve = approverFor(server, requestId);
    const options = { signal, timeout, client, approve, maxBytes: MAX_REPLY_BYTES, onProgress: progress.report };
    return toolResult(await toolkit.call(operation, input, options).finally(progress.stop));
  });

  serveResources(server, toolkit);
  servePrompts(server);
  return server;
}

function unknownTool(name: string, toolkit: Toolkit): PodbreakError {
  const meant = closest(name.slice(0, 100), TOOLS.filter((each) => toolkit.offers(each)).map(toolName));
  return new PodbreakError("INVALID_ARGUMENT", `There is no tool named ${name}.`, {
    hint: meant ? `Did you mean ${meant}?` : "List the tools.",
  });
}

function toolResult(result: Result): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result, isError: !result.ok };
}

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { PodbreakError } from "../errors.js";
import { TOOLS } from "../operations/catalogue.js";
import { packageVersion } from "../package-files.js";
import { closest } from "../spelling.js";
import type { Toolkit } from "../toolkit/toolkit.js";
import { answerValidator, approverFor } from "./approval.js";
import { Checkouts } from "./checkouts.js";
import { startProgress } from "./progress.js";
import { servePrompts } from "./prompts.js";
import { replyTo } from "./reply.js";
import { serveResources } from "./resources.js";
import type { Selection } from "./selection.js";
import { listTools } from "./tools.js";
import { sentencesFor, toolName } from "./vocabulary.js";

/** Clients commonly give up on a call after 60 s. */
export const LONGEST_CALL_S = 55;

/** A sentence is left out with any tool that it names, so each must stand alone. */
const INSTRUCTIONS =
  "podbreak debugs Python services that are already running in Docker, Compose or Kubernetes. " +
  "For a failing request, call debugpy_breakpoint_plan, which reads the logs. " +
  "debugpy_snapshot gives its values and pauses nothing: pass replay, or status if the logs show nothing. " +
  "For a wrong or slow answer, call debugpy_record. To try a fix, call debugpy_patch. For a hang, call debugpy_stacks. " +
  "For a slow service, call debugpy_profile. For a leak, call debugpy_heap. " +
  "To step through code: debugpy_attach, debugpy_set_breakpoint, debugpy_wait_for_stop, " +
  "and at the end debugpy_session_stop. Files and lines are the local checkout's. " +
  "A result's runtime names the engine or cluster that was used: check that it is the one that the user means.";

export interface ServerOptions {
  /** Seconds for each call. */
  timeout?: number;
  /** Unset, every tool is served. */
  selection?: Selection;
  /** In place of the usual limits on a reply. */
  maxBytes?: number;
}

/** The low-level server, because the SDK's `McpServer` refuses bad arguments before we can give them a code. */
export function createServer(
  toolkit: Toolkit,
  { timeout = LONGEST_CALL_S, selection, maxBytes }: ServerOptions,
): Server {
  const instructions = sentencesFor(INSTRUCTIONS, toolkit);
  const server = new Server(
    { name: "podbreak", version: packageVersion() },
    { capabilities: { tools: {} }, instructions, jsonSchemaValidator: answerValidator },
  );
  const checkouts = new Checkouts(toolkit);

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(TOOLS, toolkit, selection) }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification, requestId }) => {
    const { name, arguments: input = {} } = params;
    const client = server.getClientVersion()?.name;
    const refuse = (error: PodbreakError) => replyTo({ input, maxBytes }, toolkit.reject(name, input, error, client));
    const operation = TOOLS.find((each) => toolName(each) === name);
    if (!operation) return refuse(unknownTool(name, toolkit));
    if (selection && !selection.has(operation.name)) return refuse(unselectedTool(name));

    const progress = startProgress(params._meta?.progressToken, sendNotification);
    const options = { signal, timeout, client, approve: approverFor(server, requestId), onProgress: progress.report };
    const result = await toolkit.call(operation, input, options).finally(progress.stop);
    return replyTo({ operation, input, maxBytes, checkout: checkouts.of(operation, input, result) }, result);
  });

  serveResources(server, toolkit);
  servePrompts(server, toolkit);
  return server;
}

function unknownTool(name: string, toolkit: Toolkit): PodbreakError {
  const meant = closest(name.slice(0, 100), TOOLS.filter((each) => toolkit.offers(each)).map(toolName));
  return new PodbreakError("INVALID_ARGUMENT", `There is no tool named ${name}.`, {
    hint: meant ? `Did you mean ${meant}?` : "List the tools.",
  });
}

function unselectedTool(name: string): PodbreakError {
  return new PodbreakError("POLICY_DENIED", `This server's --tools leaves out ${name}.`, {
    hint: "Only whoever runs this server can change that.",
  });
}

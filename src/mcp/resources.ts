import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  ErrorCode,
  ListResourcesRequestSchema,
  McpError,
  ReadResourceRequestSchema,
  SubscribeRequestSchema,
  UnsubscribeRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { ERROR_CODES } from "../errors.js";
import { output } from "../operations/output.js";
import type { Toolkit } from "../toolkit/toolkit.js";

const mimeType = "application/json";
const ERRORS = { uri: "podbreak://errors", name: "errors", description: "What each error code means.", mimeType };
const OUTPUT = {
  uri: "podbreak://output",
  name: "output",
  description: "Each session's latest output and logpoints.",
  mimeType,
};
const LATEST_ENTRIES = 100;
/** A subscriber hears of new output at most this often. */
const UPDATE_MS = 200;

/** What a client can read besides calling tools. */
export function serveResources(server: Server, toolkit: Toolkit): void {
  let subscription: NodeJS.Timeout | undefined;
  const version = () => toolkit.sessions.all.map(({ port, session }) => `${port}:${session.output.last}`).join();

  /** Read through the operation, so that the policy and the masks apply. */
  function latestOutput() {
    return Promise.all(
      toolkit.sessions.all.map(async ({ host, port, session }) => {
        const since = Math.max(0, session.output.last - LATEST_ENTRIES);
        return { host, port, ...(await toolkit.call(output, { port, since })) };
      }),
    );
  }

  server.registerCapabilities({ resources: { subscribe: true } });
  server.setRequestHandler(ListResourcesRequestSchema, () => ({ resources: [OUTPUT, ERRORS] }));

  server.setRequestHandler(ReadResourceRequestSchema, async ({ params: { uri } }) => {
    requireKnown(uri);
    const text = JSON.stringify(uri === OUTPUT.uri ? await latestOutput() : ERROR_CODES);
    return { contents: [{ uri, mimeType, text }] };
  });

  server.setRequestHandler(SubscribeRequestSchema, ({ params: { uri } }) => {
    requireKnown(uri);
    if (uri !== OUTPUT.uri) return {};
    let told = version();
    clearInterval(subscription);
    subscription = setInterval(() => {
      if (!server.transport) return clearInterval(subscription);
      if (told !== version()) server.sendResourceUpdated({ uri }).catch(() => {});
      told = version();
    }, UPDATE_MS).unref();
    return {};
  });

  server.setRequestHandler(UnsubscribeRequestSchema, ({ params: { uri } }) => {
    if (uri === OUTPUT.uri) clearInterval(subscription);
    return {};
  });
}

function requireKnown(uri: string): void {
  if (uri !== OUTPUT.uri && uri !== ERRORS.uri)
    throw new McpError(ErrorCode.InvalidParams, `There is no resource ${uri}.`);
}

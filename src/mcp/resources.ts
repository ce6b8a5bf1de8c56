import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  ErrorCode,
  ListResourcesRequestSchema,
  McpError,
  ReadResourceRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { ERROR_CODES } from "../errors.js";
import type { Toolkit } from "../operations/pipeline/toolkit.js";

const ERRORS = {
  uri: "podbreak://errors",
  name: "errors",
  description: "What each error code means.",
  mimeType: "application/json",
};

/** What a client can read besides calling tools. */
export function serveResources(server: Server, _toolkit: Toolkit): void {
  server.registerCapabilities({ resources: {} });
  server.setRequestHandler(ListResourcesRequestSchema, () => ({ resources: [ERRORS] }));
  server.setRequestHandler(ReadResourceRequestSchema, ({ params: { uri } }) => {
    if (uri !== ERRORS.uri) throw new McpError(ErrorCode.InvalidParams, `There is no resource ${uri}.`);
    return { contents: [{ uri, mimeType: ERRORS.mimeType, text: JSON.stringify(ERROR_CODES) }] };
  });
}

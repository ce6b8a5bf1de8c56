import type { Define } from "./define.js";

export type ServingFlags = object;

export function addMcpCommand(command: Define): void {
  command(
    "mcp",
    "Serve the tools to an MCP client on stdio",
    () => import("../commands/mcp.js"),
    "mcp --source ~/src/shop",
  );
}

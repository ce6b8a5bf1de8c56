import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { whenAborted } from "../waiting.js";

/** Serves one client until it hangs up. The SDK's transport does not notice that by itself. */
export async function serveStdio(server: Server, signal: AbortSignal): Promise<void> {
  const hungUp = new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
  await server.connect(new StdioServerTransport());
  await Promise.race([hungUp, whenAborted(signal)]);
  await server.close();
}

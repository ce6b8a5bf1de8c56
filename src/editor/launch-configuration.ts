import * as z from "zod";

/** Where editors connect: the endpoint listens on loopback only. */
export const HOST = "127.0.0.1";

export const LaunchConfiguration = z.object({
  name: z.string(),
  type: z.literal("debugpy"),
  request: z.literal("attach"),
  connect: z.object({ host: z.string(), port: z.int() }),
});
export type LaunchConfiguration = z.infer<typeof LaunchConfiguration>;

/** A stock debugpy attach configuration. It needs no `pathMappings`: the endpoint speaks of the checkout's files. */
export function launchConfiguration(target: string, host: string, port: number): LaunchConfiguration {
  return { name: `podbreak: ${target}`, type: "debugpy", request: "attach", connect: { host, port } };
}

/** The same for nvim-dap, as Lua that needs no Python extension. */
export function nvimDapConfiguration({ name, connect: { host, port } }: LaunchConfiguration): string {
  return [
    'local dap = require("dap")',
    `dap.adapters.podbreak = { type = "server", host = "${host}", port = ${port} }`,
    "dap.configurations.python = dap.configurations.python or {}",
    `table.insert(dap.configurations.python, { name = ${JSON.stringify(name)}, type = "podbreak", request = "attach" })`,
  ].join("\n");
}

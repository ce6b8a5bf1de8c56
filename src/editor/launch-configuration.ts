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
    // Otherwise nvim-dap resumes every request that stops while another is stopped. It reads this by the adapter's name.
    "dap.defaults.podbreak.auto_continue_if_many_stopped = false",
    "dap.configurations.python = dap.configurations.python or {}",
    `table.insert(dap.configurations.python, { name = ${JSON.stringify(name)}, type = "podbreak", request = "attach" })`,
  ].join("\n");
}

/** The same for Emacs' dape, as a form to evaluate. */
export function dapeConfiguration({ type, request, connect: { host, port } }: LaunchConfiguration): string {
  return `(dape '(host "${host}" port ${port} :type "${type}" :request "${request}"))`;
}

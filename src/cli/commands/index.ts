import type { Command } from "../command.js";

/** In the order of the help. Each is loaded only when it is run. */
export const COMMANDS: Readonly<Record<string, () => Promise<{ command: Command }>>> = {
  get: () => import("./get.js"),
  describe: () => import("./describe.js"),
  logs: () => import("./logs.js"),
  plan: () => import("./plan.js"),
  snapshot: () => import("./snapshot.js"),
  record: () => import("./record.js"),
  view: () => import("./view.js"),
  patch: () => import("./patch.js"),
  exec: () => import("./exec.js"),
  stacks: () => import("./stacks.js"),
  profile: () => import("./profile.js"),
  heap: () => import("./heap.js"),
  attach: () => import("./attach.js"),
  run: () => import("./run.js"),
  "port-forward": () => import("./port-forward.js"),
  cleanup: () => import("./cleanup.js"),
  doctor: () => import("./doctor.js"),
  completion: () => import("./completion.js"),
  mcp: () => import("./mcp.js"),
};

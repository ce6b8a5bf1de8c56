import type { Define } from "./define.js";

export function addUpkeepCommands(command: Define): void {
  command(
    "port-forward [target] [ports...]",
    "Forward local ports ([LOCAL:]REMOTE) to one replica",
    () => import("../commands/port-forward.js"),
    "port-forward compose/api 9000:8000",
  );

  command(
    "cleanup [target]",
    "Remove what podbreak left, and say what must remain",
    () => import("../commands/cleanup.js"),
    "cleanup compose/api",
  );
}

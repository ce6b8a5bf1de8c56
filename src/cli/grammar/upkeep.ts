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

  command("doctor", "Check what podbreak can reach from this machine", () => import("../commands/doctor.js"), "doctor");

  command(
    "completion <shell> [words...]",
    "Print the completion script for bash, zsh or fish; with words, what can follow them",
    () => import("../commands/completion.js"),
    "completion bash >> ~/.bashrc",
    "completion fish > ~/.config/fish/completions/podbreak.fish",
  );
}

import { Command } from "commander";
import { packageVersion } from "../package-files.js";
import type { Runner } from "./flags.js";
import { addAttachCommand } from "./grammar/attaching.js";
import { addCapturingCommands } from "./grammar/capturing.js";
import type { Define } from "./grammar/define.js";
import { addGlobalOptions } from "./grammar/global.js";
import { addLookingCommands } from "./grammar/looking.js";
import { addRunCommand } from "./grammar/running.js";
import { addMcpCommand } from "./grammar/serving.js";
import { addUpkeepCommands } from "./grammar/upkeep.js";

const COMMANDS = [
  addLookingCommands,
  addCapturingCommands,
  addAttachCommand,
  addRunCommand,
  addUpkeepCommands,
  addMcpCommand,
];

const TARGETS = `
Targets:
  NAME, container/NAME         a Docker container; NAME may also be a Compose service
  compose/[PROJECT/]SERVICE    every replica of a Compose service
  pod/NAME, deploy/NAME, sts/NAME, ds/NAME, job/NAME, svc/NAME, -l SELECTOR
  pid/N                        a process on this machine, with its workers`;

/** The whole command line's grammar. It imports no command, so that help comes at once. */
export function buildProgram(start: (load: () => Promise<Runner>, command: Command) => Promise<void>): Command {
  const program = new Command("podbreak")
    .description("Debug the Python service that is already running in a container, as it is.")
    .version(packageVersion(), "--version")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError() {} })
    .addHelpText("after", TARGETS)
    .exitOverride();
  addGlobalOptions(program);

  const define: Define = (usage, summary, load, ...examples) => {
    const command = program.command(usage).description(summary);
    if (usage.includes("[target]"))
      command.option("-l, --selector <labels>", "the pods with these labels, instead of a target");
    command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  podbreak ${example}`).join("\n")}`);
    return command.action(() => start(async () => (await load()).run, command));
  };
  for (const add of COMMANDS) add(define);
  return program;
}

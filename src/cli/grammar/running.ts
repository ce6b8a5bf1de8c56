import { InvalidArgumentError } from "commander";
import { type Define, LOCATION } from "./define.js";
import { collect, duration } from "./values.js";

export interface RunningFlags {
  in?: string;
  copy?: boolean;
  module?: string;
  code?: string;
  pytest?: string;
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string;
  stopOnEntry?: boolean;
  breakOnExceptions?: boolean;
  justMyCode?: boolean;
  children?: boolean;
  dryRun?: boolean;
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name) return { ...earlier, [name]: value };
  throw new InvalidArgumentError("Expected NAME=VALUE.");
}

export function addRunCommand(command: Define): void {
  command(
    "run [script] [args...]",
    "Start a program under the debugger, and stop where it crashes",
    () => import("../commands/run.js"),
    "run report.py -b report.py:12 -- --month 2024-05",
    "run --pytest tests/test_cart.py::test_total",
    "run --in compose/api -m shop.migrate",
    "run --in deploy/api -n shop --copy",
  )
    .option("-m, --module <name>", "run a module, as python -m does")
    .option("--code <text>", "run this text, as python -c does")
    .option("--pytest <node>", "run tests, and stop where one fails")
    .option("--in <target>", "run it in a container or pod")
    .option("--copy", "run it in a throwaway copy of the target; with no program, the target's own command")
    .option("-b, --break <location>", LOCATION, collect)
    .option("--cwd <dir>", "the program's working directory")
    .option("-e, --env <name=value>", "a variable for the program; repeatable", variable)
    .option("--stdin <file>", "a file with the program's standard input (default: none)")
    .option("--stop-on-entry", "stop at the first line")
    .option("--no-break-on-exceptions", "do not stop at a crash or a failing test")
    .option("--no-just-my-code", "step into libraries too")
    .option("--no-children", "do not debug the Python processes that it starts")
    .option("--max-pause <duration>", "resume a thread after this long (default: 10m)", duration)
    .option("--dry-run", "check everything and show the command, but start nothing");
}

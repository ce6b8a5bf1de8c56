import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import { repositoryCopy } from "../support/repository-copy.js";
import { describeUnless } from "../support/requirements.js";
import { renameIn } from "./renaming.js";

const MYPY = join(REPOSITORY, ".cache/python-tools/bin/mypy");
const AGENT_STUB = "podbreak_agent/protocol.pyi";
const RELAY_STUB = "podbreak_relay/protocol.pyi";

/** What is renamed, its name, the file that it is renamed in, and the file that mypy must then complain of. */
type Rename = [what: string, name: string, file: string, blamed: string];

/** A rename in one of the host's tables reaches Python as the same rename in the generated stub. */
const IN_A_TABLE: Rename[] = [
  ["an agent's method", "skip_hits", AGENT_STUB, "podbreak_agent/debugger/__init__.py"],
  ["an agent's parameter", "owner", AGENT_STUB, "podbreak_agent/agent.py"],
  ["a field inside a parameter", "log_message", AGENT_STUB, "podbreak_agent/debugger/breakpoints.py"],
  ["an optional field of a result", "truncated", AGENT_STUB, "podbreak_agent/values/variables.py"],
  ["a field of an event", "resumes_in", AGENT_STUB, "podbreak_agent/debugger/stops.py"],
  ["a relay's parameter", "base_env", RELAY_STUB, "podbreak_relay/launch/__init__.py"],
  ["a field of a relay's result", "libpython", RELAY_STUB, "podbreak_relay/processes.py"],
];

const IN_PYTHON: Rename[] = [
  ["a relay's method", "unchecked_limits", "podbreak_relay/__init__.py", "podbreak_relay/__init__.py"],
  ["a relay's parameter", "tail", "podbreak_relay/files.py", "podbreak_relay/__init__.py"],
  [
    "a field of an agent's result",
    "has_all_greenlets",
    "podbreak_agent/stacks/__init__.py",
    "podbreak_agent/stacks/__init__.py",
  ],
  ["an event", "snapshot_off", "podbreak_agent/snapshots.py", "podbreak_agent/snapshots.py"],
];

describeUnless(existsSync(MYPY) ? undefined : "mypy is not installed in .cache/python-tools", "mypy", () => {
  const copy = repositoryCopy(["pyproject.toml", "src/python"]);
  const mypy = () => run(["env", "-C", copy, MYPY]);

  beforeAll(async () => {
    await mypy(); // The copy must pass as it is, or a failure below would prove nothing.
  });

  async function expectFailure(...[, name, file, blamed]: Rename): Promise<void> {
    renameIn(join(copy, "src/python", file), name);
    await expect(mypy()).rejects.toThrow(new RegExp(`^src/python/${blamed}:\\d+: error:`, "m"));
  }

  it.each(IN_A_TABLE)("fails when %s, `%s`, is renamed in the host's table alone", expectFailure);
  it.each(IN_PYTHON)("fails when %s, `%s`, is renamed in Python alone", expectFailure);
});

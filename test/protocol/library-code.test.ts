import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

const python = anyPython();
const PROGRAM = `
import json, os, sys
sys.path.insert(0, sys.argv[1])
import listener
from podbreak_agent import library
files = [file.replace("STANDARD", os.path.dirname(os.__file__)) for file in sys.argv[2:]]
print(json.dumps([list(map(module.is_standard, files)) for module in (library, listener)]))`;

const IS_STANDARD = {
  "STANDARD/json/decoder.py": true,
  "STANDARD/site-packages/flask/app.py": false,
  "STANDARD/dist-packages/flask/app.py": false,
  "STANDARD-extras/app.py": false,
  "/venv/lib/python3.12/site-packages/flask/app.py": false,
  "/app/main.py": false,
};

describeUnless(python.lack, "the standard library", () => {
  it("is the same files for the agent and for the code that runs through a listening debugpy", async () => {
    const files = Object.keys(IS_STANDARD);
    const output = await run([python.path, "-I", "-B", "-c", PROGRAM, join(REPOSITORY, "src/python"), ...files]);
    expect(JSON.parse(output)).toEqual([Object.values(IS_STANDARD), Object.values(IS_STANDARD)]);
  });
});

import { beforeAll, expect, it } from "vitest";
import { localsOf } from "../support/mcp.js";
import { pipInstalled } from "../support/pip.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { mark, printed, sample, sharedServer } from "./launching.js";

const { path: python_bin, version, lack } = anyPython(["pip"]);
const TESTS = "project/tests/test_total.py";

// The checkout is above the project, whose pytest.ini asks for xdist and coverage.
describeUnless(lack, "launching pytest", () => {
  let packages: string;
  const server = sharedServer(sample("."));
  const launch = (name: string, input: object = {}) =>
    server.mcp.call("launch", {
      pytest: `${TESTS}::${name}`,
      python_bin,
      env: { PYTHONPATH: packages },
      wait_s: 50,
      ...input,
    });

  beforeAll(async () => {
    packages = await pipInstalled(`pytest-${version}`, ["pytest", "pytest-xdist", "pytest-cov"], python_bin);
  });

  it("stops at the failing assert, with pytest's explanation and the fixtures still set up", async () => {
    const { stop, cwd } = await launch("test_sum");
    expect(cwd).toBe(sample("project"));
    expect(stop).toMatchObject({ ...mark(TESTS, "assert"), function: "test_sum" });
    expect(stop.exception.message).toMatch(/assert 4 == 7\n.*where 4 = total\(\[3, 4\]\)/);
    expect(localsOf(stop)).toEqual({ basket: "{'open': True}", prices: "[3, 4]" });
    expect((await server.mcp.call("continue", { wait_s: 50 })).exit_code).toBe(1);
  });

  it("stops in a failing fixture", async () => {
    const { stop } = await launch("test_stored");
    expect(stop).toMatchObject({ ...mark(TESTS, "fixture"), exception: { type: "ConnectionError" } });
  });

  it("runs passing and expectedly failing tests to exit code 0, with no workers and no coverage", async () => {
    const result = await launch("test_empty", { args: ["tests/test_total.py::test_known_to_fail"] });
    expect(result).toMatchObject({ stop: null, exit_code: 0 });
    expect(printed(result).at(-1)).toMatch(/1 passed, 1 xfailed in/);
    expect(printed(result).join("\n")).not.toMatch(/workers|coverage:/);
  });

  it("takes the test's first line for the entry, and hits breakpoints in what it calls", async () => {
    const { stop } = await launch("test_sum", { stop_on_entry: true, breakpoints: ["shop.total"] });
    expect(stop).toMatchObject({ ...mark(TESTS, "first"), reason: "entry" });
    const { stop: next } = await server.mcp.call("continue", { wait_s: 50 });
    expect(next).toMatchObject(mark("project/shop/__init__.py", "total"));
  });
});

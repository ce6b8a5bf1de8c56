import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { suiteFolder, testFolder } from "../support/folders.js";
import { libraries } from "../support/libraries.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import type { Python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { fixture, markIn, type Service, startLocal } from "../support/service.js";

const CHECKOUT = fixture("shipped");
const PRICING = join(CHECKOUT, "store/pricing.py");
const at = (mark: string) => markIn(PRICING, mark);
const UNVERIFIED = /compiled code \(\.pyc\).*go unseen/;

/** A way to ship the fixture. */
export interface Form {
  name: string;
  /** Shell commands that turn the copy in `build/` into something in `app/`. `$0` is the interpreter. */
  build: string;
  /** What Python is given, in `app/`. */
  runs: string;
  /** Where the package is then, below `app/`, if that is known beforehand. */
  root?: string;
  isCompiled?: boolean;
  needsPex?: boolean;
}

const compile = (flags: string) => `"$0" -m compileall -q -b ${flags}`;
const STRIP = "find . -name '*.py' -delete";
const ZIP = '"$0" -m zipapp build -c -m store.server:main -o app/store.pyz';
const pex = (flags: string) => `"$0" -m pex -D build -e store.server:main --no-index -o app/store.pex ${flags}`;
const COMPILED = { runs: "-m store.server", root: ".", isCompiled: true };
const ZIPPED = { runs: "store.pyz", root: "store.pyz" };

export const FORMS = {
  inPlace: {
    name: ".pyc files compiled in place",
    build: `mv build/* app; ${compile("$PWD/app")}; ${STRIP}`,
    ...COMPILED,
  },
  elsewhere: {
    name: ".pyc files compiled in another folder",
    build: `${compile("$PWD/build")}; ${STRIP}; mv build/* app`,
    ...COMPILED,
  },
  relative: {
    name: ".pyc files with relative names, outside the working directory",
    build: `(cd build; ${compile("store")}); ${STRIP}; mv build app/lib`,
    ...COMPILED,
    root: "lib",
  },
  zipapp: { name: "a zipapp", build: ZIP, ...ZIPPED },
  compiledZipapp: {
    name: "a zipapp of .pyc files",
    build: `(cd build; ${compile(".")}); ${STRIP}; ${ZIP}`,
    ...ZIPPED,
    isCompiled: true,
  },
  mixedZipapp: {
    name: "a zipapp with .pyc files beside the source",
    build: `${compile("$PWD/build")}; ${ZIP}`,
    ...ZIPPED,
    isCompiled: true,
  },
  pex: { name: "a pex", build: pex(""), runs: "store.pex", needsPex: true },
  loosePex: { name: "a loose pex", build: pex("--layout loose"), runs: "store.pex", root: "store.pex", needsPex: true },
  venvPex: { name: "a pex with a virtual environment", build: pex("--venv"), runs: "store.pex", needsPex: true },
} satisfies Record<string, Form>;

export function describeShipped(form: Form, python: Python): void {
  const tool = libraries("pex", "3.12");
  describeUnless(
    python.lack ?? (form.needsPex ? tool.lack : undefined),
    `${form.name}, on Python ${python.version}`,
    () => {
      const scratch = suiteFolder();
      let service: Service;
      let mcp: Mcp;
      beforeAll(async () => {
        cpSync(CHECKOUT, join(scratch, "build"), { recursive: true });
        if (form.needsPex) await tool.install();
        const PEX_ROOT = join(scratch, "pex");
        const env = { PEX_ROOT, ...(form.needsPex && tool.env) };
        await run(["sh", "-ec", `cd "$1"; mkdir app; ${form.build}; rm -rf build`, python.path, scratch], { env });
        const command = `python ${form.runs} {host} {port}`.split(" ");
        const app = { folder: join(scratch, "app"), command, workers: 1 };
        service = await startLocal({ app, python: python.path, env: { PEX_ROOT, PYTHONPATH: "lib" } });
        mcp = await Mcp.start(["--source", CHECKOUT]);
        await service.get("/share/");
      });
      afterAll(async () => {
        await mcp?.close();
        await service?.stop();
      });

      const call = (name: string, input: object = {}) => mcp.call(name, { container: service.target, ...input });
      const snapshotAt = ({ file, line }: Answer, input: object = {}) =>
        call("snapshot", { at: [`${file}:${line}`], request: "GET /share/a,b", ...input });
      const expectCaveat = ({ notes }: Answer) =>
        expect(UNVERIFIED.test(notes.join(" "))).toBe(form.isCompiled ?? false);
      function edited(name: string, from: string, to: string) {
        const source = join(scratch, name);
        cpSync(CHECKOUT, source, { recursive: true });
        writeFileSync(join(source, "store/pricing.py"), readFileSync(PRICING, "utf8").replace(from, to));
        return { source, file: join(source, "store/pricing.py") };
      }

      it("gives a snapshot at the line of the plan, with only the application's frames shown", async () => {
        const [target] = (await call("breakpoint_plan")).targets;
        expect(target).toMatchObject(at("divide"));
        const result = await snapshotAt(target);
        expect(result.snapshots).toMatchObject([at("divide")]);
        expect(localsOf(result.snapshots[0])).toMatchObject({ count: "2" });
        const shown = result.snapshots[0].frames.filter(({ file }: Answer) => !file.endsWith(".pyz/__main__.py"));
        expect(shown.slice(0, 3).map(({ name }: Answer) => name)).toEqual(["share", "app", "main"]);
        expect(shown.filter(({ file }: Answer) => !file.startsWith(CHECKOUT))).toEqual([]);
        expectCaveat(result);
      });

      it("stops at a breakpoint, and steps out to the caller", async () => {
        await using session = await Mcp.start(["--source", CHECKOUT]);
        expectCaveat(await session.call("attach", { container: service.target }));
        await session.call("set_breakpoint", at("return"));
        const pending = service.get("/share/a,b");
        expect(await session.stop()).toMatchObject(at("return"));
        await session.call("step_out");
        expect(await session.stop()).toMatchObject({ file: join(CHECKOUT, "store/server.py"), function: "app" });
        await session.call("session_stop");
        expect((await pending).body).toBe("50.0");
      });

      it("is recorded, from a request and from a function", async () => {
        for (const from of [{}, { at: "share" }]) {
          const result = await call("record", { request: "GET /share/a,b", ...from });
          expect(JSON.stringify(result)).toContain(JSON.stringify(PRICING));
          expectCaveat(result);
        }
      });

      it("does not call a line that no request reaches unloaded", async () => {
        await expect(snapshotAt(at("unused"))).rejects.toThrow(/No request (has reached|was seen to reach)/);
      });

      it("follows a function that has moved in the checkout", async () => {
        const { source, file } = edited("moved", "def share", "LIMIT = 1\n\n\ndef share");
        const [target] = (await call("breakpoint_plan", { source })).targets;
        expect(target).toMatchObject({ file, line: at("divide").line + 3 });
        const [captured] = (await snapshotAt(target, { source })).snapshots;
        expect(captured.line).toBe(target.line);
        expect(Object.keys(localsOf(captured))).toEqual(["total", "parts", "count"]);
      });

      it("plans the container's own line where the checkout has changed it, and that binds", async () => {
        const { source, file } = edited("fixed", "total / count", "total / max(len(parts), 1)");
        await expect(snapshotAt({ ...at("divide"), file }, { source })).rejects.toThrow("SOURCE_DRIFT");
        const [target] = (await call("breakpoint_plan", { source })).targets;
        const [captured] = (await snapshotAt(target, { source })).snapshots;
        expect(Object.keys(localsOf(captured))).toEqual(["total", "parts", "count"]);
      });

      // With no checkout, nothing tells an installed application from its libraries.
      if (form !== FORMS.venvPex) {
        it("binds at the line of the plan with no checkout", async () => {
          const source = testFolder();
          const [target] = (await call("breakpoint_plan", { source })).targets;
          expect((await snapshotAt(target, { source })).snapshots).toMatchObject([{ line: at("divide").line }]);
        });
      }

      if (form.root !== undefined) {
        it("binds through a mapping that the user gives", async () => {
          const path_mappings = [{ local_root: CHECKOUT, remote_root: join(scratch, "app", form.root ?? "") }];
          const result = await snapshotAt(at("divide"), { path_mappings });
          expect(result.snapshots).toMatchObject([at("divide")]);
          expectCaveat(result);
        });
      }

      it(form.isCompiled ? "refuses a patch" : "takes a patch", async () => {
        const { source } = edited("patched", "total / count", "total // count");
        const result = await mcp.attempt("patch", { container: service.target, source });
        if (form.isCompiled) expect(JSON.stringify(result)).toContain("only this file's compiled code");
        expect((await service.get("/share/a,b")).body).toBe(form.isCompiled ? "50.0" : "50");
      });
    },
  );
}

import { spawn } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { composeLack, image } from "../support/docker.js";
import { suiteFolder } from "../support/folders.js";
import { REPOSITORY } from "../support/lab.js";
import { Running } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { type ComposeService, SHOP_BUG, startCompose } from "../support/service.js";
import { runsProbeCommands, runsProbeTools } from "./installed-probes.js";

// A clone has what is committed, so changes in the work tree are not tested here.
describeUnless(composeLack(), "a fresh clone", () => {
  const folder = suiteFolder();
  const clone = join(folder, "clone");
  const inFolder = (cwd: string, command: string, env = {}) =>
    run(["sh", "-c", `cd "$0" && ${command}`, cwd], { env, withStderr: true });
  let service: ComposeService;

  beforeAll(async () => {
    await run(["git", "clone", "--quiet", REPOSITORY, clone]);
    service = await startCompose();
    await service.get(SHOP_BUG.path);
  });
  afterAll(() => service?.stop());

  it.each([
    ["under Compose", /podbreak plan compose\/api/, {}],
    [
      "as a local process where no engine answers",
      /podbreak plan pid\/\d+/,
      { DOCKER_HOST: `unix://${folder}/none.sock` },
    ],
  ])("runs the demo %s", async (_, target, env) => {
    const output = await inFolder(clone, "npm start", {
      SHOP_BASE_IMAGE: await image("shared"),
      XDG_CACHE_HOME: folder,
      NO_COLOR: "1",
      ...env,
    });
    expect(output).toMatch(target);
    expect(output).toMatch(
      /returns 500[\s\S]*ZeroDivisionError[\s\S]*Captured at[\s\S]*Stopped at[\s\S]*covered_cents += 0[\s\S]*^False$/m,
    );
    expect(output).toMatch(/"shipping_cents":0[\s\S]*swallowed .*KeyError: 'fr'[\s\S]*rate = 0/);
    expect(await run(["docker", "ps", "--all", "--quiet", "--filter=name=podbreak-demo"])).toBe("");
  });

  /** With an empty cache and no pip, so that only the packaged debugpy and py-spy can work. */
  async function debugsTheShop(project: string) {
    const bare = join(project, "bare");
    mkdirSync(bare);
    await run(["ln", "-s", process.execPath, bare]);
    const env = { ...process.env, PATH: bare, XDG_CACHE_HOME: bare, NO_COLOR: "1" };
    for (const name of ["podbreak", "kubectl-podbreak"]) {
      const options = { cwd: clone, env };
      await using prompt = new Running(
        spawn(join(project, "node_modules/.bin", name), ["attach", service.target, "--plan"], options),
      );
      await prompt.until(/Breakpoint 1/);
      const reply = service.get(SHOP_BUG.path);
      expect(await prompt.until(/covered_cents += 0/)).toContain(`pricing.py:${SHOP_BUG.line}`);
      prompt.type("quit");
      expect([await prompt.exited, (await reply).status]).toEqual([0, 500]);
    }
    const installed = { program: join(project, "node_modules/.bin/podbreak"), cwd: join(project, "shop"), env };
    cpSync(join(clone, "images/shop"), installed.cwd, { recursive: true });
    await runsProbeCommands(installed, service);
    await runsProbeTools(installed, service);
  }

  function newProject(name: string): string {
    mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, "package.json"), '{"private": true, "type": "module"}');
    return join(folder, name);
  }

  it("packs a tarball that installs and works offline, as executables and as a typed library", async () => {
    await inFolder(clone, "npm ci && npm pack");
    const project = newProject("from-tarball");
    await inFolder(project, `npm install --offline --cache ./empty-cache ${clone}/podbreak-*.tgz`);
    const files = readdirSync(join(project, "node_modules/podbreak"), { recursive: true, encoding: "utf8" });
    for (const wanted of [
      /^skills\/.*SKILL\.md$/,
      /debugpy.*LICENSE$/,
      /py-spy.*LICENSE$/,
      /py-spy.*x86_64$/,
      /py-spy.*aarch64$/,
      /^src\/python\/core_reader\/requirements\.txt$/,
      /^dist\/THIRD-PARTY/,
      /^src\/python\/loader\.py$/,
    ]) {
      expect(files).toContainEqual(expect.stringMatching(wanted));
    }
    await debugsTheShop(project);

    writeFileSync(
      join(project, "use.ts"),
      `import { createPodbreak } from "podbreak";
      const podbreak = createPodbreak({ source: ${JSON.stringify(clone)} });
      const result = await podbreak.snapshot({ container: ${JSON.stringify(service.target)}, replay: true });
      // @ts-expect-error: a misspelt argument
      const refused = await podbreak.logs({ containr: "api" });
      if (result.ok && !refused.ok) console.log(result.snapshots[0]?.line, refused.error.code);
      const container = ${JSON.stringify(service.target)};
      const recorded = await podbreak.record({ container, request: "GET ${SHOP_BUG.path}" });
      const ran = await podbreak.exec({ container, code: "len(shop.store.ORDERS)" });
      if (recorded.ok && ran.ok) console.log(recorded.recording?.exceptions[0]?.type, ran.results[0]?.result);
      await podbreak.close();`,
    );
    const flags = `--strict --module nodenext --target es2023 --lib es2023,esnext.disposable --types node --typeRoots ${clone}/node_modules/@types`;
    expect(await inFolder(project, `${clone}/node_modules/.bin/tsc ${flags} use.ts && node use.js`)).toBe(
      `${SHOP_BUG.line} INVALID_ARGUMENT\nZeroDivisionError 8\n`,
    );
  });

  it("installs from its git URL", async () => {
    const project = newProject("from-git");
    await inFolder(project, `npm install git+file://${clone}`);
    await debugsTheShop(project);
  });
});

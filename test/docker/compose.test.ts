import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { dockerClient } from "../../src/runtime/docker/client.js";
import { run } from "../support/command.js";
import { composeCommand, composeLack, image } from "../support/docker.js";
import { suiteFolder } from "../support/folders.js";
import { podbreak, podbreakJson, type RunOptions, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { uniqueName } from "../support/services/shape.js";
import { IDLE, write } from "./plain-containers.js";

describeUnless(composeLack(), "two Compose projects with a service of one name", () => {
  const root = suiteFolder();
  const [service, pair, single] = [uniqueName(), uniqueName(), uniqueName()];
  const [first, second] = [`${pair}-${service}-1`, `${pair}-${service}-2`];
  const compose = (project: string, ...args: string[]) =>
    run([...(composeCommand() ?? []), "-f", join(root, project, "compose.yaml"), ...args]);
  const logs = async (target: string, options: RunOptions) => (await podbreak(["logs", target], options)).stdout;

  beforeAll(async () => {
    const definition = { image: await image(), command: IDLE, network_mode: "none" };
    for (const [project, scale] of [[pair, 2] as const, [single, 1] as const]) {
      mkdirSync(join(root, project, "src"), { recursive: true });
      const services = { [service]: { ...definition, scale, build: "src" } };
      writeFileSync(join(root, project, "compose.yaml"), JSON.stringify({ services }));
      await compose(project, "up", "--detach", "--no-build");
    }
    await write(`${single}-${service}-1`, "alone\n");
  });
  afterAll(() => Promise.all([pair, single].map((project) => compose(project, "down", "--timeout", "0"))));

  it("are told apart by the working directory, COMPOSE_PROJECT_NAME or the target", async () => {
    const inPair = join(root, pair);
    expect(await logs(service, { cwd: join(root, single, "src") })).toBe("alone\n");
    expect(await logs(service, { cwd: inPair, env: { COMPOSE_PROJECT_NAME: single } })).toBe("alone\n");
    expect(await logs(`compose/${single}/${service}`, { cwd: inPair })).toBe("alone\n");
  });

  it("tell their build contexts, from their Compose files", async () => {
    const target = { kind: "compose", project: single, service } as const;
    const [instance] = await dockerClient(root).resolve(target, new AbortController().signal);
    expect(instance?.config.buildContext).toBe(join(root, single, "src"));
  });

  it("are both named when nothing tells them apart", async () => {
    const { error } = await podbreakJson(["logs", service], { cwd: root });
    const candidates = [pair, single].map((project) => `compose/${project}/${service}`).sort();
    expect(error).toMatchObject({ code: "AMBIGUOUS_TARGET", details: { candidates } });
  });

  it("give their replicas' lines in order of time, and then follow without loss or repeat", async () => {
    await write(second, "one\n");
    await write(first, "two\n", 2);
    await write(second, "three\n");
    await using following = await start(["logs", "--follow", `compose/${pair}/${service}`]);
    await following.until(/three\n/);
    await write(first, "four\n");
    await following.until(/four\n/);
    await write(second, "five\n");
    await following.until(/five\n/);
    expect(following.stdout).toBe(
      `${second} | one\n${first} | two\n${second} | three\n${first} | four\n${second} | five\n`,
    );
  });
});

import { expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { footprint } from "../support/footprint.js";
import { about, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startContainer } from "../support/service.js";
import { at } from "../support/situations.js";

const CYCLES = 50;
const CLIENTS = 3;

describeUnless(dockerLack, "a service under steady load", () => {
  it.each(["python3.11", "shared"] as const)(
    "on the %s image is unharmed by 50 cycles of attach, stop, and detach or kill -9",
    async (image) => {
      const app = APPS.gunicornUvicorn;
      await using service = await startContainer({ app, image });
      const workers = await service.ready();
      const before = await footprint(service);
      const outcomes = new Map<unknown, number>();
      let isLoaded = true;
      const clients = Array.from({ length: CLIENTS }, async () => {
        while (isLoaded) {
          const outcome = await service.get("/async/21").then(({ body }) => body, String);
          outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
        }
      });

      try {
        for (let cycle = 0; cycle < CYCLES; cycle++) {
          await using prompt = await start(["attach", ...about(service), "-b", at("double", app)]);
          await prompt.until(/Locals/);
          prompt.type("next");
          await prompt.until(/^> .*return doubled/m);
          if (cycle % 2) prompt.child.kill("SIGKILL");
          else prompt.type("quit");
          await prompt.exited;
        }
      } finally {
        isLoaded = false;
        await Promise.all(clients);
      }

      console.log(`${image}: ${[...outcomes.values()]} requests`);
      expect([...outcomes.keys()]).toEqual(['{"label":"async-21","result":42}']);
      expect(await service.ready()).toEqual(workers);
      await expect.poll(() => footprint(service), { timeout: 30_000 }).toEqual(before);
      expect(
        (await service.logs())
          .split("\n")
          .filter((line) => line && !/\[INFO\]|HTTP\/1\.1" 200$|Deprecat|warnings\.warn/.test(line)),
      ).toEqual([]);
    },
  );
});

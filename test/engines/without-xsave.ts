import { beforeAll, expect, it } from "vitest";
import { survivesInjections } from "../injector/behaviours.js";
import { platform, SOURCES } from "../injector/platform.js";
import { guest } from "./guest.js";

export function entersWithoutXsave(): void {
  const on = platform("python3", (command) => guest("in", ...command));
  beforeAll(() => guest("copy", ...SOURCES));

  it("restores every general and vector register of a running thread", async () => {
    expect(await on("surviving.registers")).toEqual({ changed: [], set: "fxsave" });
  });

  survivesInjections(on, 20, 1);
}

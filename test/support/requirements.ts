import { describe, it } from "vitest";

/** Why a suite cannot run on this machine, or undefined if it can. */
export type Lack = string | undefined;

/** A suite that needs something from the machine. Without it the suite is skipped by name, or fails under CI. */
export function describeUnless(lack: Lack, name: string, body: () => void): void {
  if (lack === undefined) {
    describe(name, body);
  } else if (process.env.CI === "true") {
    it(name, () => {
      throw new Error(`CI may not skip this suite: ${lack}`);
    });
  } else {
    process.stderr.write(`skipped: ${name}: ${lack}\n`);
    it.skip(`${name}: ${lack}`);
  }
}

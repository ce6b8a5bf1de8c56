/** Facts about the public surface: how they are stored, and when a released one still holds. */
import { readFileSync, writeFileSync } from "node:fs";

export interface Fact {
  /** One word: a tool, an MCP prompt, a command, `podbreak`, `mcp` or `library`. */
  subject: string;
  claim: string;
}

/** Each line is `CLAIM @ SUBJECT...`. A claim that many tools share is written once. */
const RELEASED = new URL("samples/released-surface.txt", import.meta.url);
const REQUIRES_ONLY = " requires only: ";

/** The claim that a caller need give nothing but these. It goes on holding if fewer are required. */
export function requiresOnly(what: string, names: readonly string[]): string {
  return `${what}${REQUIRES_ONLY}[${names.toSorted().join(", ")}]`;
}

export function releasedFacts(): Fact[] {
  const lines = readFileSync(RELEASED, "utf8").split(/\r?\n/).filter(Boolean);
  return lines.flatMap((line) => {
    const [, claim, subjects] = /^(.+) @ (.+)$/.exec(line) ?? [];
    if (!claim || !subjects) throw new Error(`Not a fact: ${line}`);
    return subjects.split(" ").map((subject) => ({ subject, claim }));
  });
}

/** Adds to the released facts, and removes none. */
export function release(facts: readonly Fact[]): void {
  const subjects = new Map<string, Set<string>>();
  for (const { subject, claim } of [...releasedFacts(), ...facts]) {
    subjects.set(claim, (subjects.get(claim) ?? new Set<string>()).add(subject));
  }
  const lines = [...subjects].map(([claim, each]) => `${claim} @ ${[...each].sort().join(" ")}\n`);
  writeFileSync(RELEASED, lines.sort().join(""));
}

/** The released facts that no longer hold, each as `SUBJECT: CLAIM`. */
export function missingFacts(released: readonly Fact[], today: readonly Fact[]): string[] {
  return released
    .filter((old) => !today.some(({ subject, claim }) => subject === old.subject && implies(claim, old.claim)))
    .map(({ subject, claim }) => `${subject}: ${claim}`);
}

function implies(claim: string, released: string): boolean {
  // A result field that could be absent may become one that is always there.
  if (claim === released || claim === released.replace("?: ", ": ")) return true;
  const [what, required] = claim.split(REQUIRES_ONLY);
  const [releasedWhat, allowed] = released.split(REQUIRES_ONLY);
  if (what !== releasedWhat || !required || !allowed) return false;
  const namesIn = (list: string): string[] => list.match(/[^[\], ]+/g) ?? [];
  return namesIn(required).every((name) => namesIn(allowed).includes(name));
}

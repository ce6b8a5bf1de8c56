import { InvalidArgumentError } from "commander";
import type { Mapping } from "../../inspect/source/paths.js";

export const LAST_PORT = 65_535;
const UNITS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };

/** Seconds, from `30`, `500ms` or `1h30m`. */
export function duration(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?|\.\d+)(ms|s|m|h|d|$)/g)];
  const seconds = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (UNITS[unit || "s"] ?? 1), 0);
  if (seconds > 0 && parts.map(([part]) => part).join("") === text) return seconds;
  throw new InvalidArgumentError("Expected a duration such as 30, 500ms or 2m.");
}

function count(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number.");
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= LAST_PORT) return Number(text);
  throw new InvalidArgumentError(`Expected a port from 0 to ${LAST_PORT}.`);
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name) return { ...earlier, [name]: value };
  throw new InvalidArgumentError("Expected NAME=VALUE.");
}

function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function mapping(text: string, earlier: Mapping[] = []): Mapping[] {
  const [, local_root, remote_root] = /^(.+)=(\/.*)$/.exec(text) ?? [];
  if (local_root && remote_root) return [...earlier, { local_root, remote_root }];
  throw new InvalidArgumentError("Expected LOCAL=REMOTE, with an absolute path in the container.");
}

/** Each turns an option's text into its value. One for a repeatable option is given the value so far. */
export const READERS = { duration, count, port, collect, variable };

import { optionValues, wordsOf } from "./command-line.js";
import type { Process } from "./process.js";

/** The ports that debugpy was told to listen on, on the command lines of these processes. */
export function debugpyPorts(processes: readonly Process[]): number[] {
  const ports = processes.flatMap(({ argv }) => {
    const words = wordsOf(argv);
    const at = words.findIndex((word) => /(^|\/)debugpy([/.]adapter)?(\/__main__\.py)?$/.test(word));
    if (at < 0) return [];
    const flags = words.slice(at + 1);
    return optionValues(flags, flags.includes("--for-server") ? "--port" : "--listen").slice(0, 1);
  });
  return [...new Set(ports.map((address) => Number(address.split(":").at(-1))))].filter((port) => port > 0);
}

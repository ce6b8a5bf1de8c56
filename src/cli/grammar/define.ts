import type { Command } from "commander";
import type { Runner } from "../flags.js";

/** Adds a command whose code is loaded only when it is run. One that takes a `[target]` takes `-l` too. */
export type Define = (
  usage: string,
  summary: string,
  load: () => Promise<{ run: Runner }>,
  ...examples: string[]
) => Command;

export const LOCATION = 'FILE:LINE, FILE:"statement" or a function; repeatable';

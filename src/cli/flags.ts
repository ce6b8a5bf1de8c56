import type { AttachingFlags } from "./grammar/attaching.js";
import type { CapturingFlags } from "./grammar/capturing.js";
import type { GlobalFlags } from "./grammar/global.js";
import type { LookingFlags } from "./grammar/looking.js";
import type { RunningFlags } from "./grammar/running.js";
import type { ServingFlags } from "./grammar/serving.js";
import type { Shell } from "./shell.js";

export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** Every command's options, as commander names them. */
export type Flags = GlobalFlags & LookingFlags & CapturingFlags & AttachingFlags & RunningFlags & ServingFlags;

/** A command's code. It reports failure by throwing, or through `shell.show`. */
export type Runner = (shell: Shell, args: string[]) => Promise<void>;

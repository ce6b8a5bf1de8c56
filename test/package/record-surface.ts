/** Adds today's public surface to samples/released-surface.txt. Run with `npm run surface` at each release. */
import build from "../support/build.js";
import { readSurface } from "./surface.js";
import { release } from "./surface-facts.js";

const removeBuild = await build();
try {
  release(await readSurface());
} finally {
  removeBuild();
}

import { move } from "../toolkit/move.js";

export const pause = move(
  "pause",
  "pause",
  "pause",
  "Stops one thread: by default one in the application's code, else a main thread.",
  {},
);

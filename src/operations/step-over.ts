import { librariesField, move, untilField } from "../toolkit/move.js";

export const stepOver = move(
  "step_over",
  "next",
  "over",
  "Runs a stopped thread to its next line, and returns that stop.",
  { ...librariesField, ...untilField },
);

/** The script of a recording's page. */
import { exceptionStops } from "../outcomes.js";
import { Replay } from "../replay.js";
import type { PageData } from "./data.js";
import { button, element, type Go, panel, placeText, span } from "./elements.js";
import { effectsPanel, header, titleOf } from "./overview.js";
import { sourceRows } from "./source.js";
import { stackRows, variableRows } from "./state.js";
import { timeline } from "./timeline.js";

const data: PageData = JSON.parse(document.getElementById("recording")?.textContent ?? "");
const replay = new Replay(data.file);
let step = 1;

const exceptions = exceptionStops(replay);
const nextException = (from: number) => replay.seek(from, 1, (each) => exceptions.has(each));
const MOVES: { key: string; label: string; to(): number | undefined }[] = [
  { key: "Home", label: "Home start", to: () => 1 },
  { key: "ArrowUp", label: "↑ line back", to: () => replay.move(step, "over", -1) },
  { key: "ArrowLeft", label: "← step back", to: () => replay.move(step, "in", -1) },
  { key: "ArrowRight", label: "→ step", to: () => replay.move(step, "in", 1) },
  { key: "ArrowDown", label: "↓ line", to: () => replay.move(step, "over", 1) },
  { key: "o", label: "o out", to: () => replay.move(step, "out", 1) },
  { key: "e", label: "e exception", to: () => nextException(step) ?? nextException(0) },
  { key: "End", label: "End end", to: () => replay.length },
];

const go: Go = (wanted) => {
  if (!wanted || !replay.file.steps[wanted - 1]) return;
  step = wanted;
  const { folded } = replay.step(step);
  position.textContent = `Step ${step} of ${replay.length}${folded ? `, after ${folded} folded lines` : ""}`;
  slider.value = String(step);
  fill(source, sourceRows(replay, step, go), placeText(replay.moment(step)));
  fill(variables, variableRows(replay, step));
  fill(stack, stackRows(replay, step, go));
  source.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  calls.show(step);
  history.replaceState(null, "", `#${step}`);
};

function fill(section: HTMLElement, rows: HTMLElement[], title?: string): void {
  section.lastElementChild?.replaceChildren(...rows);
  if (title) section.firstElementChild?.replaceChildren(title);
}

const position = Object.assign(span(""), { id: "position" });
const slider = Object.assign(document.createElement("input"), {
  type: "range",
  min: "1",
  max: String(replay.length),
  ariaLabel: "Step",
});
const controls = MOVES.map(({ label, to }) => {
  const [key, ...words] = label.split(" ");
  return button("control", () => go(to()), element("kbd", "", key), ` ${words.join(" ")}`);
});
const [source, variables, stack] = [
  panel("source", "Source"),
  panel("variables", "Variables"),
  panel("stack", "Stack"),
];
const calls = timeline(replay, go);

document.title = `${titleOf(data)} · podbreak`;
document.body.append(header(data, go));
if (replay.length === 0) {
  document.body.append(element("p", "dim", "No code of the application ran."));
} else {
  const panels = element(
    "main",
    "",
    calls.node,
    source,
    element("aside", "", variables, stack),
    effectsPanel(data, go),
  );
  document.body.append(element("nav", "", ...controls, slider, position), panels);
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  document.addEventListener("keydown", (event) => {
    const move = MOVES.find(({ key }) => key === event.key);
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(move.to());
  });
  const linked = Number(location.hash.slice(1));
  go(replay.file.steps[linked - 1] ? linked : 1);
}

import type { Mask } from "../requests/captured.js";
import type { SecretSources } from "../waiting-probe.js";
import type { ObservedGroup } from "./observed.js";

const QUOTED = String.raw`["']((?:[^"'\\]|\\.)*?)(?:\.\.\.)?["']`;
const [WHOLE, PAIR] = [new RegExp(`^b?${QUOTED}$`), new RegExp(`${QUOTED}[:,] b?${QUOTED}`, "g")];

/** py-spy and pystack mask nothing. So each text that they show under a secret's name is hidden under any other too. */
export function maskOutside(
  groups: ObservedGroup[],
  environments: NonNullable<SecretSources["environments"]>,
  masking: (sources: SecretSources) => Mask,
): ObservedGroup[] {
  const variables = groups.flatMap(({ frames }) => frames.flatMap(({ locals = [] }) => locals));
  const named = variables.flatMap(({ name, value }) => [
    { [name]: WHOLE.exec(value)?.[1] ?? "" },
    ...[...value.matchAll(PAIR)].map(([, key = "", text = ""]) => ({ [key]: text })),
  ]);
  const mask = masking({ environments: [...environments, ...named] });
  return groups.map((group) => ({
    ...group,
    frames: group.frames.map((frame) => (frame.locals ? { ...frame, locals: mask(frame.locals) } : frame)),
  }));
}

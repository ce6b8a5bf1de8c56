import rules from "../../python/podbreak_agent/values/names.json" with { type: "json" };

/** Which names hold secrets. The agent reads the same rules, and their file says what each part means. */

const MAX_NAME_CHARS = 100;
const WORD = /[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g;

const SECRET = new RegExp(rules.secret.join("|"));
const HARMLESS = new RegExp(rules.harmless.join("|"));
const DOUBTFUL = rules.doubtful.map(({ name, text }) => ({ name: new RegExp(name), text: new RegExp(text) }));
const [MESSAGE, SENTENCE] = [new RegExp(rules.message.name), new RegExp(rules.message.text)];
const [LABEL, VALUE] = [new RegExp(rules.record.label), new RegExp(rules.record.value)];
const DISTINCTIVE = new RegExp(rules.distinctive, "s");

/** The options by which well-known programs take a password. */
export const COMMANDS: readonly { programs: string[]; joined: string[]; before: string[] }[] = rules.commands;

/** Whether this is a secret's name. The name may be snake case, camel case, a header or an option. */
export function isSecretName(name: string): boolean {
  const words = wordsOf(name);
  return SECRET.test(words) && !HARMLESS.test(words);
}

/** Tells which texts are secrets under this name: all for `password`, some for `pwd`. Undefined if none is. */
export function secretTestOf(name: string): ((text: string) => boolean) | undefined {
  const words = wordsOf(name);
  if (SECRET.test(words) && !HARMLESS.test(words)) return (text) => !(MESSAGE.test(words) && SENTENCE.test(text));
  const rule = DOUBTFUL.find((each) => each.name.test(words));
  return rule && ((text) => rule.text.test(text.slice(0, MAX_NAME_CHARS)));
}

export function holdsSecret(name: string, text: string): boolean {
  return secretTestOf(name)?.(text) ?? false;
}

/** These two recognise the fields of a record such as `{name, value}`. */
export const isLabelField = (name: string) => LABEL.test(wordsOf(name));
export const isValueField = (name: string) => VALUE.test(wordsOf(name));

/** A value such as "postgres" or "changeme" is also a word, and hiding it everywhere would hide much else. */
export function isDistinctive(secret: string): boolean {
  return DISTINCTIVE.test(secret.slice(0, 40));
}

function wordsOf(name: string): string {
  return name.length > MAX_NAME_CHARS ? "" : `_${(name.match(WORD) ?? []).join("_").toLowerCase()}_`;
}

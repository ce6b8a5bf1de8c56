import { expect, it } from "vitest";
import { lookUp, partsOf } from "../../src/recording/parts.js";

it.each([
  ["Item(name='a, b', sizes=[1, (2, 3)])", { name: "'a, b'", sizes: "[1, (2, 3)]" }],
  ["{'a: b': {1: 2}, 7: [redacted]}", { "'a: b'": "{1: 2}", 7: "[redacted]" }],
  ["OrderedDict({'a': 1})", { "'a'": "1" }],
  ["[1, 'it\\'s', 'cu... (90 items)", { 0: "1", 1: "'it\\'s'", 2: "'cu" }],
  ["'[no, list]'", {}],
  ["[redacted]", {}],
])("finds the parts of %s", (value, parts) => {
  expect(Object.fromEntries(partsOf(value).map((part) => [part.name, part.value]))).toEqual(parts);
  expect(lookUp([{ name: "it", value, type: "" }], "it.missing")).toBeUndefined();
});

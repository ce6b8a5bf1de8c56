import { expect, it } from "vitest";
import { parseRequest } from "../../src/probes/requests/sending.js";
import { Redactor } from "../../src/toolkit/redaction/redactor.js";

it.each([
  ["a form", [], "user=ada&password=p%26ss+w0rd1", "p&ss w0rd1"],
  ["JSON that is cut short", [], '{"a": {"api_key": "k3yk3yk3y9"}, "b": "', "k3yk3yk3y9"],
  [
    "a multipart form",
    [],
    '--x\r\nContent-Disposition: form-data; name="token"\r\n\r\nt0ken-ab12\r\n--x--',
    "t0ken-ab12",
  ],
  ["a bearer token", ["Authorization: Token abc123def456"], undefined, "abc123def456"],
  ["JSON, as Python's bytes", [], '{"password": "pässw0rd!"}', "p\\xc3\\xa4ssw0rd!"],
])("hides the secret of %s under another name", (_, headers, body, copy) => {
  const redactor = new Redactor();
  expect(redactor.alsoHiding({ requests: [parseRequest("/", headers, body)] })(`got ${copy}.`)).toBe("got [redacted].");
  expect(redactor.text(`got ${copy}.`)).toContain(copy);
});

it("masks arguments that are named as a variable's fields are, and adds none", () => {
  const call = { arguments: { name: "'password'", value: "'hunter22'" } };
  expect(new Redactor().data(call)).toEqual({ arguments: { name: "'password'", value: "'[redacted]'" } });
});

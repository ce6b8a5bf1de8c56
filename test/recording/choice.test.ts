import { expect, it } from "vitest";
import { parseCondition, parseStatus } from "../../src/probes/requests/choice.js";
import { completed, headerOf, parseRequest } from "../../src/probes/requests/sending.js";
import { Redactor } from "../../src/toolkit/redaction/redactor.js";

it.each([
  ["post /orders/", { method: "POST", pieces: ["/orders"] }],
  ["/orders/{id}/lines/<int:line>", { method: null, pieces: ["/orders/", "/lines/", ""] }],
  ["DELETE", { method: "DELETE", pieces: ["", ""] }],
  ["GET /caf%C3%A9+x?page=*", { pieces: ["/café+x?page=", ""], has_query: true }],
  ["GET /v1/jobs:run", { header: null, pieces: ["/v1/jobs:run"] }],
  ["X-Debug:  me ", { header: "x-debug", pieces: ["me"] }],
])("reads --only %j", (text, condition) => expect(parseCondition(text)).toMatchObject(condition));

it.each([
  ["5XX", 500, 599],
  ["40x", 400, 409],
  [422, 422, 422],
])("reads --status %s", (text, low, high) => expect(parseStatus(text)).toEqual({ low, high }));

it.each([
  [[], "localhost:80"],
  [["shop.test", "*"], "localhost:80"],
  [[".shop.test"], "shop.test"],
  [["*.shop.test"], "www.shop.test"],
])("with the accepted hosts %j, sends %s", (accepted, host) => {
  expect(headerOf(completed(parseRequest("/"), 80, accepted), "host")).toBe(host);
});

it("takes a body and headers as curl does", () => {
  const { method, headers } = completed(parseRequest("/in", ["host: a.test", "Accept:"], "é=1"), 80, []);
  expect([method, Object.fromEntries(headers)]).toEqual([
    "POST",
    {
      host: "a.test",
      "User-Agent": "podbreak",
      "Content-Type": "application/x-www-form-urlencoded",
      "Content-Length": "4",
      Connection: "close",
    },
  ]);
});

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

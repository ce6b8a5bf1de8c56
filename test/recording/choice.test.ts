import { expect, it } from "vitest";
import { parseCondition, parseStatus } from "../../src/probes/requests/choice.js";
import { completed, headerOf, parseRequest } from "../../src/probes/requests/sending.js";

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

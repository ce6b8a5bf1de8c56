import { beforeAll, describe, expect, it } from "vitest";
import { Redactor } from "../../src/toolkit/redaction/redactor.js";
import { CURRENT, type Libraries } from "../support/libraries.js";
import type { Answer } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { seenWith, unlikeStr } from "./cases.js";

const ADA = "Author(id=1, name='ada', password=[redacted])";

/** The renderers' tests, on one set of versions. */
export function renderersWith(libraries: Libraries): void {
  function group(name: string, tests: (seen: () => Answer) => void): void {
    describe(name, () => {
      let seen: Answer;
      beforeAll(async () => {
        await libraries.install();
        seen = await seenWith(name, libraries);
      });
      it("runs no SQL and no application code, warns of nothing, and shows no secret", () => {
        expect({ ran: seen.ran, sql: seen.sql }).toEqual({ ran: [], sql: [] });
        const ours = Object.values<Answer>(seen.messages).map((each) => each.ours);
        expect(JSON.stringify([seen.shown, ours])).not.toContain("plain");
      });
      tests(() => seen);
    });
  }

  describeUnless(libraries.lack, `the ${libraries.name} versions`, () => {
    group("django", (seen) => {
      it("shows a model's columns and what was loaded with them, and falls back on one that is half built", () => {
        expect(seen().shown).toMatchObject({
          model: ADA,
          deferred: "Author(id=1, name=<not loaded>, password=<not loaded>)",
          related: `Book(id=1, title='Notes', author_id=1, author=${ADA})`,
          annotated: "Book(id=1, title='Notes', author_id=1, copies=1)",
          half_built: "<Book>",
        });
      });

      it("shows why a form is not valid", () => {
        expect(seen().shown.invalid).toContain(
          "{'name': ErrorList('This field is required.', code=required), 'age': ErrorList('Enter a whole number.', code=invalid)}",
        );
      });

      it("shows why a password is not valid by the code alone, which the host's mask leaves", () => {
        expect(new Redactor().text(seen().shown.no_password)).toContain(
          "{'password': ErrorList([redacted], code=required)}",
        );
      });

      it("shows a queryset's filter, or its rows", () => {
        expect(seen().shown).toMatchObject({
          pending:
            "QuerySet(Author, not evaluated, filter=Q(id=1, name__startswith='a'), order_by=('-id',), slice=(0, 5))",
          joined:
            "QuerySet(Book, not evaluated, filter=Q(OR(Author.name='ada', id__gt=F('author_id')), ~Q(title='x')))",
          secret_filter: "QuerySet(Author, not evaluated, filter=Q(password__in=[[redacted]]))",
          evaluated: "QuerySet(Book, 1 row, rows=[Book(id=1, title='Notes', author_id=1)])",
          manager: "Manager(Author)",
        });
      });

      it("shows what a lazy object wraps, and does not load it", () => {
        expect(seen().shown).toMatchObject({
          lazy_user: "SimpleLazyObject(not loaded)",
          loaded_user: ADA,
          lazy_text: "lazy('Welcome')",
        });
        expect(seen().completions).toEqual({ "books[0].ti": ["title"], "user.cou": ["count"], "user.count.": [] });
      });

      it("shows requests and responses, and leaves an unread body to the service", () => {
        expect(seen().shown).toMatchObject({
          unread:
            "WSGIRequest(POST /books, query={'page': '2', 'token': [redacted]}, body=<not read>, user=SimpleLazyObject(not loaded))",
          form: `WSGIRequest(POST /login, body=QueryDict({'name': ['ada'], 'password': [[redacted]]}), user=${ADA})`,
          asgi: "ASGIRequest(GET /books, query={'page': '2'})",
          response: `JsonResponse(201, body=b'{"a": 1}')`,
          drf_unread: "Request(POST /orders, body=<not read>, user=<not loaded>)",
          drf: "Request(POST /orders, body={'qty': 'many'}, user=<not loaded>)",
          drf_response: "Response(400, data={'a': 1})",
          serializer: expect.stringContaining(
            "BookSerializer(errors={'qty': ['A valid integer is required.']}, initial_data={'qty': 'many'}",
          ),
        });
        expect(seen().children.unread).toMatchObject({
          method: "'POST'",
          headers: expect.stringContaining("'Authorization': [redacted]"),
          META: expect.stringContaining("'PATH_INFO'"),
        });
      });

      it("gives true messages", () => {
        expect(Object.keys(seen().messages)).toHaveLength(3);
        expect(unlikeStr(seen())).toEqual([]);
      });
    });

    group("sqlalchemy", (seen) => {
      it("shows an object's columns, and marks those that are not loaded", () => {
        const { shown } = seen();
        for (const field of ["id=1", "name='ada'", "api_key=[redacted]", "notes=<not loaded>", "orders=<not loaded>"])
          expect(shown.loaded).toContain(field);
        expect(shown.loaded).not.toContain("_sa_");
        expect(shown.expired).toMatch(/^Customer\(expired, identity=\(1,\), .*name=<not loaded>/);
        expect(shown.related).toContain("[Order(id=1, customer_id=1, customer=Customer(...))]");
        expect(shown).toMatchObject({
          new: "Customer(not saved, name='bo')",
          session: "Session(in a transaction, new=[Order(not saved, id=9)])",
          row: "Row(name='ada', api_key=[redacted])",
          mapping: "RowMapping(name='ada', api_key=[redacted])",
        });
      });

      it("shows a statement by its clauses, with their values", () => {
        expect(seen().shown).toMatchObject({
          select:
            "Select(customers, join=orders, where=customers.id.gt(1), order_by=desc(customers.full_name), limit=5, offset=10)",
          count: "Select(count(orders.id), where=orders.customer_id.is_(None))",
          either: "or_(customers.full_name.like('a%'), customers.id.in([1, 2]))",
          by_secret: "Select(customers.id, where=lower(customers.api_key).eq(value=[redacted]))",
          update:
            "Update(customers, where=customers.id.eq(<bound later>), values={'customers.full_name': 'bo', 'customers.api_key': [redacted]})",
        });
      });

      it("shows a result by its columns, leaving its rows unread, and an attribute or an ordering by name", () => {
        expect(seen().shown).toMatchObject({
          result: "ChunkedIteratorResult(columns=['name', 'api_key'])",
          scalars: expect.stringMatching(/^ScalarResult\(columns=\['name'/),
          attribute: "Customer.name",
          ordering: "desc(customers.full_name)",
        });
      });

      it("shows an engine by where it connects", () => {
        expect(seen().shown.engine).toMatch(
          /^Engine\(url=URL\(drivername='postgresql', username='shop', password=\[redacted\], host='db', port=None, database='orders'/,
        );
      });

      it("shows an evaluated statement by its clauses too, and a column by its own repr", () => {
        expect(seen().results).toMatchObject({
          select: "Select(customers.id, where=customers.id.gt(1))",
          condition: "customers.id.gt(1)",
          column: expect.stringMatching(/^Column\('id', Integer\(\)/),
        });
      });

      it("marks the arguments and clauses that it leaves out of a long statement", () => {
        expect(seen().shown.long).toBe(
          `Select(coalesce(${"orders.id, ".repeat(12)}...), ${"where=orders.id.gt(1), ".repeat(12)}...)`,
        );
      });

      it("gives a failed statement with its parameters, unless it names a secret", () => {
        const { plain, secret } = seen().messages;
        expect(plain.ours).toBe(plain.true.replace(/\n\(Background.*/, ""));
        expect(secret.ours).toMatch(/UNIQUE constraint failed.*\n\[SQL: INSERT.*\n\[parameters: \[redacted\]\]$/);
      });
    });

    group("web", (seen) => {
      it("shows pydantic's models and errors", () => {
        const { shown, messages } = seen();
        expect(shown.model).toBe("Item(qty=3, password=[redacted])");
        expect(messages.pydantic.ours).toBe(messages.pydantic.true);
        for (const name of ["pydantic_secret", "fastapi_secret"])
          expect(messages[name].ours).toMatch(/password\n {2}\w/);
        expect(messages.pydantic_object.ours).toMatch(/qty\n.*valid integer/);
      });

      it("shows Starlette's and Flask's requests, through Flask's proxies too", () => {
        expect(seen().shown).toMatchObject({
          starlette_unread: "Request(PUT /items, query={'a': '1'}, body=<not read>)",
          starlette: "Request(PUT /items, query={'a': '1'}, body={'qty': 3, 'password': [redacted]})",
          starlette_response: `JSONResponse(404, body=b'{"a":1}')`,
          starlette_query: "{'a': '1'}",
          flask_unbound: "LocalProxy(unbound)",
          flask_unread: "Request(POST /cart, query={'page': '2'}, body=<not read>)",
          flask: "Request(POST /cart, query={'page': '2'}, body={'qty': 3})",
          flask_g: "_AppCtxGlobals(tenant=3)",
          flask_response: String.raw`Response(200, body=b'{"a":1}\n')`,
          called: "LocalProxy(not loaded)",
        });
        expect(seen().children.starlette.headers).toContain("'cookie': [redacted]");
        expect(seen().completions["request.pat"]).toEqual(["path"]);
        expect(seen().messages.missing_argument.ours).toBe("400 Bad Request: KeyError: 'size'");
        expect(unlikeStr(seen())).not.toContain("abort");
      });

      it("shows outgoing requests and their answers", () => {
        const sent = `PreparedRequest(POST http://localhost/pay, query={'api_key': [redacted]}, body=b'{"cents": 5}')`;
        expect(seen().shown).toMatchObject({
          requests_unread: `Response(502, request=${sent}, body=<not read>)`,
          requests: `Response(502, request=${sent}, body=b'no')`,
          httpx: "Response(200, request=Request(GET http://localhost/rates, query={'day': '1'}), body=b'yes')",
        });
        expect(seen().children.httpx_request.headers).toContain("'X-Api-Key': [redacted]");
      });

      it("shows Celery's tasks, and asks no result backend", () => {
        expect(seen().shown).toMatchObject({
          task: "Task(shop.charge, request=Context(id='t1', args=(5,), kwargs={}, retries=0))",
          signature: "Signature(shop.charge, args=(5,), kwargs={}, options={})",
          done: "EagerResult(id='t1', state='SUCCESS', result=5)",
          waiting: "AsyncResult(id='t2', state=<not loaded>)",
        });
      });
    });

    group("data", (seen) => {
      it("shows arrays by shape, dtype and first values, and scalars by value", () => {
        expect(seen().shown).toMatchObject({
          grid: "ndarray(shape=(2, 3), dtype=float32, values=[0.0, 1.0, 2.0, 3.0, 4.0, 5.0])",
          huge: `ndarray(shape=(1000000, 1000000), dtype=int8, values=[${"1, ".repeat(20)}...])`,
          objects: "ndarray(shape=(1,), dtype=object, values=[<Loud>])",
          subclass: "Tagged(shape=(2,), dtype=int64, values=[0, 1])",
          masked: "MaskedArray(shape=(2,), dtype=int64, values=[1, 2], mask=[False, True])",
          scalars: "[7, 2.5, 0.25, True, 2024-03-01]",
        });
      });

      it("shows frames by their columns", () => {
        const table = (text: string, number: string) =>
          `DataFrame(shape=(2, 3), columns=['city', 'temp', 'password'], city=${text}(['Oslo', 'Lima']), ` +
          `temp=${number}([3.5, 19.0]), password=${text}([[redacted], [redacted]]))`;
        expect(seen().shown).toMatchObject({
          frame: table(libraries === CURRENT ? "str" : "object", "float64"),
          long: "DataFrame(shape=(1000000, 1), columns=['n'], n=int64([0, 1, 2, 3, 4, ...]))",
          typed: expect.stringContaining(
            "([Timestamp('2024-03-01 00:00:00+0000', tz='UTC')]), n=Int64([<NA>]), index=['a'])",
          ),
          frame_of_objects: "Sales(shape=(1, 1), columns=['thing'], thing=object([<Loud>]))",
          series: "Series(shape=(2,), dtype=float64, temp=[3.5, 19.0])",
          timestamp: "Timestamp('2024-03-01 12:30:00+0000', tz='UTC')",
          missing: "[NaT, <NA>]",
          polars: table("String", "Float64"),
          polars_series: expect.stringMatching(/^Series\(shape=\(30,\), dtype=Int64, n=\[0, 1, .*19, \.\.\.\]\)$/),
          polars_lazy: "LazyFrame(not evaluated)",
        });
      });
    });
  });
}

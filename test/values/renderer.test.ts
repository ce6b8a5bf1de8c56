import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import type { Answer } from "../support/mcp.js";
import { everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

const ARGUMENTS = ["test/values/cases.py", "src/python", "test/guard/samples/names.json"].map((path) =>
  join(REPOSITORY, path),
);

const WITHHELD = "  # __repr__ withheld, as it could show a secret";

const valuesOf = (variables: Answer[]) => Object.fromEntries(variables.map(({ name, value }) => [name, value]));

for (const python of everyPython()) {
  describeUnless(python.lack, `the renderer on Python ${python.version}`, () => {
    let seen: Answer;
    beforeAll(async () => {
      seen = JSON.parse(await run([python.path, "-I", "-B", ...ARGUMENTS]));
    });

    it("shows standard values as repr does, and objects by what they store", () => {
      expect(seen.ordinary).toEqual({
        unlike_repr: [],
        slots: expect.stringMatching(/^Slotted\((set=1, _Slotted__hidden=2|_Slotted__hidden=2, set=1)\)$/),
        both: expect.stringMatching(/^Both\(extra=3, .*set=1/),
        enum: "Colour.RED",
        recent: "OrderedDict({'b': 2, 'a': 1})",
        function: "<function ordinary>",
        cls: "<class Point>",
        module: "<module json>",
        method: "<method of Money>",
        bare: "<object>",
      });
    });

    it("runs no getter, hook or metaclass of the service's", () => {
      expect(seen.hostile).toEqual({
        ran: [],
        getters: "Lazy(stored=1)",
        proxy: "<Proxy>",
        fake_dict: "<FakeDict>",
        impostor: "<UUID>",
        mapping: "Mapping({'a': 1})",
        sequence: "Sequence([1])",
        text: "'a'",
        number: "5",
        fake_fields: "Row((1,))",
        keyed: "{<Key>: 1}",
        zoned: "datetime.time(1, 0, tzinfo=<Zone>)",
        error: "Failure('why')",
        described: "Failure: why",
        cls: "<class Lazy>",
        generator: expect.stringMatching(/^<generator hostile.<locals>.\S+ at \S+cases.py:\d+>$/),
      });
    });

    it("shows huge, deep and cyclic values in little text and memory, and marks each cut", () => {
      const { page, peak } = seen.huge;
      expect(valuesOf(page.variables)).toMatchObject({
        text: `'${"x".repeat(199)}...`,
        cycle: "{'self': [{...}]}",
        broken: "Broken(size=1)",
        deep: "[[[[...]]]]",
        number: "<int of 10000001 bits>",
        span: "range(0, <int of 100001 bits>)",
        ratio: expect.stringContaining("<int of 100001 bits>"),
      });
      const cut = page.variables.filter(({ truncated }: Answer) => truncated);
      expect(Object.keys(valuesOf(cut))).toEqual(["text", "table", "deep"]);
      expect(peak).toBeLessThan(200_000);
    });

    it("pages by count and by bytes", () => {
      expect(seen.huge.first_next).toBe(50);
      expect(seen.huge.last.next).toBeNull();
      expect(valuesOf(seen.huge.last.variables)).toEqual({ 999998: "None", 999999: "None" });
      expect(seen.huge.wide_bytes).toBeLessThan(12_000);
      expect(seen.huge.wide_next).toBeGreaterThan(0);
    });

    it("masks by name at any depth, and by value under other names", () => {
      const { masked, exception, environ, unchanged } = seen.secrets;
      expect(valuesOf(masked)).toEqual({
        password: "[redacted]",
        api_key: "[redacted]",
        otp: "[redacted]",
        token: "None",
        token_count: "51200",
        pwd: "'/app'",
        user: "User(name='ann', password=[redacted])",
        config: "{'db': {'PASSWORD': [redacted], 'port': 5432}}",
        headers: "[(b'cookie', [redacted]), (b'accept', b'*/*')]",
        argv: "['app', '--token', [redacted], '-v']",
        credentials: "{'user': [redacted], [redacted]: True}",
        copy: "'is [redacted], and [redacted]'",
      });
      const plain = masked.filter(({ redacted }: Answer) => !redacted);
      expect(Object.keys(valuesOf(plain))).toEqual(["token", "token_count", "pwd"]);
      expect(exception).toBe("ValueError: refused [redacted]");
      expect(environ).not.toContain("S3CRET");
      expect(unchanged).toBe(true);
      expect(seen.misjudged_names).toEqual([]);
    });

    it("leaves a message about a secret, if both its name and its text say that it is one", () => {
      expect(seen.messages_about_secrets).toEqual({
        REASON_NO_CSRF_COOKIE: "'CSRF cookie not set.'",
        copy: "'Refused: CSRF cookie not set.'",
        errors: `{'password_mismatch': "The two passwords didn't match."}`,
        token_missing: "[redacted]",
        message_credentials: "{'user': [redacted]}",
        password: "[redacted]",
        secret_message: "[redacted]",
      });
    });

    it("masks before it cuts, and across the edge of a page", () => {
      expect(seen.secrets.cut.filter((text: string) => /lo|S3|\[r(?!edacted\])/.test(text))).toEqual([]);
      expect(seen.secrets.paged).toEqual({ 2: "[redacted]", 3: "'-v'" });
    });

    it("unmasks for one request only", () => {
      const { unmasked, opened, shared } = seen.secrets;
      expect(unmasked).toMatchObject({ password: "'local-S3CRET-1'", user: "User(name='ann', password='S3CRET')" });
      expect(opened).toEqual({ "'user'": "'S3CRET'", "'S3CRET-as-key'": "True" });
      expect(shared).toEqual({ "'user'": "[redacted]", "[redacted]": "True" });
    });

    it("masks by a value's neighbours and by where else it is stored", () => {
      expect(seen.neighbours).toEqual({
        shown: {
          jar: "{'visitor': [redacted], 'theme': [redacted]}",
          visitor: "'[redacted]'",
          theme: "'dark'",
          request: "SimpleNamespace(COOKIES={'visitor': [redacted], 'theme': [redacted]})",
          credentials: "{'region': [redacted]}",
          region: "'eu-west-1'",
          header: "(b'X-Api-Key', b'x-api-key', [redacted])",
          row: "('db', 'password', [redacted], 'port')",
          columns: "('name', 'password', 'password1', 'address1')",
          record: "{'value': [redacted], 'name': 'DB_PASSWORD'}",
          variable: "SimpleNamespace(_name='TOKEN', _value=[redacted])",
          wrapped: "Secret(_value=[redacted])",
          lexeme: "Token(value='else')",
          netloc: "'ann:[redacted]@db'",
          word: "'plain'",
          form: "{'pwd': [[redacted]], 'first_pass': 'done'}",
          command: "['docker', 'exec', 'db', 'mysql', [redacted], 'shop']",
          mkdir: "['mkdir', '-p', 'out']",
        },
        paged: { 2: "[redacted]" },
        message: "ValueError: refused [redacted]",
        arguments: "PermissionError: [Errno 13] refused [redacted]",
        logged: "{'visitor': [redacted], 'theme': [redacted]}",
      });
    });

    it("masks only the secret elements of a result, where the expression shows which they are", () => {
      expect(seen.expressions).toEqual({
        "(path, token)": "('/a', [redacted])",
        "path, [token, ','], len(token)": "('/a', [[redacted], ','], 2)",
        "{'a': path, 'b': token}": "{'a': '/a', 'b': [redacted]}",
        "dict(a=path, b=token)": "{'a': '/a', 'b': [redacted]}",
        "(path, user.otp)": "('/a', [redacted])",
        "(path, token)[::-1]": "([redacted], [redacted])",
        "(path,) + (token,)": "([redacted], [redacted])",
        "[b for a, b in [(1, token), (2, token)]]": "[[redacted], [redacted]]",
        "(*[], path, *[token, token])": "([redacted], [redacted], [redacted])",
        "(x := token, x)": "([redacted], [redacted])",
      });
    });

    it("withholds a repr that shows a secret whole, in part or encoded, and no other", () => {
      expect(seen.reprs).toEqual({
        harmless: "<User: alice>",
        withheld: Array(5).fill(`User(name='alice', password=[redacted])${WITHHELD}`),
      });
    });

    it("keeps no object alive", () => {
      expect(seen.lifetimes).toEqual({ freed: true });
    });

    it("lets an evaluated object show itself, unless that raises or could show a secret", () => {
      expect(seen.results).toEqual({
        money: "$5",
        broken: "Broken(size=1)",
        user: `User(name='ann', password=[redacted])${WITHHELD}`,
        "len(password)": "1024",
        "password[:4]": "[redacted]",
        'headers.get("Authorization")': "[redacted]",
      });
    });
  });
}

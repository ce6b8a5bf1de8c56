import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { excerpt } from "../../src/syntax/excerpt.js";
import { isSecretName } from "../../src/toolkit/redaction/names.js";
import { Redactor } from "../../src/toolkit/redaction/redactor.js";
import { REPOSITORY } from "../support/lab.js";

const redactor = new Redactor();
const names = JSON.parse(readFileSync(join(REPOSITORY, "test/guard/samples/names.json"), "utf8"));

/** Keys are put together here, so that no scanner takes this file for a leak. */
const BODY = "Zq7Xw9Kp2Vm4Rt6Yh8Nb3Jc5Lf1Gd0SaZq7Xw9Kp2Vm4Rt6Y";
const SHAPES = {
  "a JWT": `eyJ${BODY}.eyJ${BODY}.${BODY}`,
  "an AWS key": `AKIA${BODY.slice(0, 16).toUpperCase()}`,
  "a Google key": `AIza${BODY.slice(0, 35)}`,
  "a GitHub token": `ghp_${BODY.slice(0, 36)}`,
  "a GitLab token": `glpat-${BODY.slice(0, 20)}`,
  "a Slack token": `xoxb-${BODY}`,
  "a Slack webhook": `https://hooks.slack.com/services/${BODY}`,
  "a Stripe key": `sk_live_${BODY.slice(0, 24)}`,
  "an OpenAI key": `sk-proj-${BODY}`,
  "a Hugging Face token": `hf_${BODY.slice(0, 34)}`,
  "a Groq key": `gsk_${BODY}Zq7X`,
  "a Linear key": `lin_api_${BODY.slice(0, 40)}`,
  "a Notion token": `ntn_12345678901${BODY.slice(0, 35)}`,
  "a Grafana token": `glsa_${BODY.slice(0, 32)}_0a1b2c3d`,
  "a Grafana Cloud token": `glc_Zq7+${BODY}/${BODY}==`,
  "a 1Password token": `ops_ey${BODY.repeat(3)}fQ==`,
  "a Vault recovery token": `hvr.${BODY}${BODY}`,
  "a Vercel token": `vcp_${BODY}`,
  "a Figma token": `figd_${BODY}`,
  "a Docker Hub token": `dckr_pat_Zq7-${BODY.slice(0, 23)}`,
  "an npm token": `npm_${BODY.slice(0, 36)}`,
  "a Shopify secret": `shpss_${BODY.slice(0, 32)}`,
  "a SendGrid key": `SG.Zq7-${BODY.slice(0, 18)}.${BODY.slice(0, 43)}`,
  "a fine-grained GitHub token": `github_pat_${BODY.slice(0, 22)}_${BODY}${BODY.slice(0, 11)}`,
  "a Sentry DSN": `https://${BODY.slice(0, 14)}@o1.ingest.sentry.io/1`,
  "a URL's parts": `netloc='ann:${BODY}@db'`,
  "an ODBC password": `Server=db;Pwd=${BODY};`,
  "an XML element": `<password>${BODY}</password>`,
  "a multipart field": `form-data; name="password"\\r\\n\\r\\n${BODY}\\r\\n--b`,
  "a record": `{"name": "DB_PASSWORD", "value": "${BODY}"}`,
  "a short option": `mysql -u ann -p${BODY}`,
  "a bearer token": `Bearer ${BODY}`,
  "a URL's password": `postgresql+asyncpg://shop:${BODY}@db:5432/shop`,
  "a URL's password with no user": `redis://:${BODY}@cache`,
  "a named value": `password=${BODY}`,
  "a quoted value": `{"api_key": "${BODY}"}`,
  "a header": `Cookie: theme=dark; sid=${BODY}`,
  "a header's pair": `(b'authorization', b'${BODY}')`,
  "a private key": `-----BEGIN PRIVATE KEY-----\\n${BODY}${BODY.slice(0, 16)}\\n${BODY}\\n-----END PRIVATE KEY-----`,
};
const PIECES = new RegExp(BODY.match(/../g)?.join("|") ?? "");

describe("names", () => {
  it("are told apart by their words", () => {
    expect(names.secret.filter((name: string) => !isSecretName(name))).toEqual([]);
    expect(names.plain.filter(isSecretName)).toEqual([]);
  });
});

it.each([
  ["REASON_CSRF_TOKEN_MISSING", "CSRF token missing.", true],
  ["PASSWORD_ERROR_MESSAGE", "Use at least %(min_length)d characters.", true],
  ["REASON_CSRF_TOKEN_MISSING", "Token is Zq7Xw9Kp2Vm4.", false],
  ["message_signing_key", "hunter2", false],
  ["password", "My horse is correct.", false],
])("takes %s = %j for a message about a secret: %s", (name, text, isLeft) => {
  const { value } = redactor.data({ name, value: `'${text}'` });
  expect([value.includes(text), redactor.text(`${name} = "${text}"`, "code").includes(text)]).toEqual([isLeft, isLeft]);
});

describe("text", () => {
  it.each([
    ["login user=ann password=hunter2 ok=1", "login user=ann password=[redacted] ok=1"],
    ["password=my_secret_password", "password=[redacted]"],
    ["password=p@ss,w0rd&x;y next", "password=[redacted] next"],
    ['"GET /reset?token=abc123&page=2 HTTP/1.1" 200', '"GET /reset?token=[redacted]&page=2 HTTP/1.1" 200'],
    ['{"password":"a\\"b","user":"ann"}', '{"password":"[redacted]","user":"ann"}'],
    ['{"otp":493817,"user":"ann"}', '{"otp":[redacted],"user":"ann"}'],
    ['{"body": "{\\"secret\\": \\"x1\\", \\"n\\": 1}"}', '{"body": "{\\"secret\\": \\"[redacted]\\", \\"n\\": 1}"}'],
    ["User(name='ann', password='it\\'s', age=3)", "User(name='ann', password='[redacted]', age=3)"],
    ["Login(token=abc123)", "Login(token=[redacted])"],
    ["cookies={'sid': 'x', 'n': 1} path='/'", "cookies={'sid': '[redacted]', 'n': 1} path='/'"],
    ["auth=('ann', 'x')", "auth=('[redacted]', '[redacted]')"],
    ["<QueryDict: {'password': ['x'], 'user': ['ann']}>", "<QueryDict: {'password': ['[redacted]'], 'user': ['ann']}>"],
    ["password=SecretStr('x')", "password=SecretStr('[redacted]')"],
    ["Authorization: Basic YTpi\nAccept: */*", "Authorization: [redacted]\nAccept: */*"],
    ["authorization=Token abc status=401", "authorization=[redacted] status=401"],
    ["db_password: hunter2", "db_password: [redacted]"],
    ["password = hunter2", "password = [redacted]"],
    ["app --api-key abc --port 80 --token=def", "app --api-key [redacted] --port 80 --token=[redacted]"],
    ["['psql', '--password', 'abc', '-h', 'db']", "['psql', '--password', '[redacted]', '-h', 'db']"],
    ["Server=db;Password=abc;Database=shop", "Server=db;Password=[redacted];Database=shop"],
    ["amqp://ann:p@ss@broker/ and", "amqp://ann:[redacted]@broker/ and"],
    ["mysql://ann:a/b+c@db:3306/x", "mysql://ann:[redacted]@db:3306/x"],
    [`https://${BODY}@example.com/x.git`, "https://[redacted]@example.com/x.git"],
    ["│ │ password = 'hunter2'      │ │", "│ │ password = '[redacted]'      │ │"],
    ["\u001b[36mpassword\u001b[0m=\u001b[35mabc\u001b[0m n=1", "password=[redacted] n=1"],
    ["Server=db;Uid=ann;Pwd=two words;Database=x", "Server=db;Uid=ann;Pwd=[redacted];Database=x"],
    ["User ID=ann; Password=a b; Encrypt=1", "User ID=ann; Password=[redacted]; Encrypt=1"],
    [String.raw`password='a\\' token='b' n='c'`, "password='[redacted]' token='[redacted]' n='c'"],
    ["Driver={ODBC 18};PWD={a;b}}1};Port=1", "Driver={ODBC 18};PWD=[redacted];Port=1"],
    ["'a=1\\npwd=abc'", "'a=1\\npwd=[redacted]'"],
    ["user=ann&pass=abc&pw=def", "user=ann&pass=[redacted]&pw=[redacted]"],
    ["/blob?sv=2024&sig=a1B2c3D4e5%3D", "/blob?sv=2024&sig=[redacted]"],
    ["sent Basic YW5uOmh1bnRlcjI= twice", "sent Basic [redacted] twice"],
    ["sent Basic YW5u...", "sent Basic [redacted]..."],
    ["sent Token 9944b09199c62bcf9418 twice", "sent Token [redacted] twice"],
    [`dapi${"0a".repeat(16)} and dapi0a1...`, "[redacted] and [redacted]..."],
    [`'x\\nhf_${"aB".repeat(17)}'`, "'x\\n[redacted]'"],
    ["https://abc@errors.example.com/42", "https://[redacted]@errors.example.com/42"],
    ["ann:abc@tcp(db:3306)/shop", "ann:[redacted]@tcp(db:3306)/shop"],
    ["[(b'X-Api-Key', b'x-api-key', b'abc')]", "[(b'X-Api-Key', b'x-api-key', b'[redacted]')]"],
    [String.raw`'{"password": "a\\"b\'c", "n": "1"}'`, `'{"password": "[redacted]", "n": "1"}'`],
    ['<w:Password Type="text">a b</w:Password>', '<w:Password Type="text">[redacted]</w:Password>'],
    ["<apiKey><![CDATA[a<b]]></apiKey>", "<apiKey><![CDATA[[redacted]]]></apiKey>"],
    ['<entry key="db.password">abc</entry>', '<entry key="db.password">[redacted]</entry>'],
    ['<add key="ApiKey" value="abc"/>', '<add key="ApiKey" value="[redacted]"/>'],
    ['<input name="password" type="text" value="abc">', '<input name="password" type="text" value="[redacted]">'],
    ["<name>password</name>\n <value>abc</value>", "<name>password</name>\n <value>[redacted]</value>"],
    [
      'form-data; name="user"\r\n\r\nann\r\n--b\r\nContent-Disposition: form-data; name="token"\r\nContent-Type: text/plain\r\n\r\nabc\r\n--b--',
      'form-data; name="user"\r\n\r\nann\r\n--b\r\nContent-Disposition: form-data; name="token"\r\nContent-Type: text/plain\r\n\r\n[redacted]\r\n--b--',
    ],
    [
      "- name: A\n  value: b\n- name: API_KEY\n  value: abc\n- name: C\n  value: d",
      "- name: A\n  value: b\n- name: API_KEY\n  value: [redacted]\n- name: C\n  value: d",
    ],
    [
      '{"Name":"/db/password","Type":"SecureString","Value":"abc"}',
      '{"Name":"/db/password","Type":"SecureString","Value":"[redacted]"}',
    ],
    ['{"value": "abc", "key": "token"}', '{"value": "[redacted]", "key": "token"}'],
    ["Var(name='TOKEN', value='abc')", "Var(name='TOKEN', value='[redacted]')"],
    ["curl -s -u ann:abc http://x", "curl -s -u [redacted] http://x"],
    ["['redis-cli', '-a', 'a b', 'ping']", "['redis-cli', '-a', '[redacted]', 'ping']"],
  ])("masks %s", (text, masked) => {
    expect(redactor.text(text)).toBe(masked);
    expect(redactor.text(masked)).toBe(masked);
  });

  it.each([
    "token_count=512 pwd=/app max_tokens=4096",
    "password=None token='' secret=*** has_token=True",
    '  File "/app/secrets.py", line 3, in get_token\n    password = request.form["password"]',
    "    token = tokens.issue(user, secret=settings.SIGNING, ttl=60)\nKeyError: 'password'",
    "    def login(password: str, token: bytes):",
    '    headers = {"Authorization": f"Bearer {token}"}',
    "connect(password=password, token=self.token)",
    "InvalidToken: signature has expired",
    "Missing bearer token for http://secrets:8200/v1 at token.py:17",
    "http://localhost:8000/users/ann@example.com",
    "postgresql://{user}:{password}@{host}/db",
    "fields=['username', 'password', 'email']",
    "sk-learn task-3f9a8b7c6d5e4f3a2b1c0d9e hf_download_the_model_from_the_hub_now",
    "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "Basic plan, Basic authentication, Basic Auth, Basic settings... and Token expired",
    `GET /reset/<token>/ ${"and so on ".repeat(30)}`,
    "usage: login <user> <password> <host>",
    "<token_count>12</token_count><password></password><credentials>\n  <user>ann</user>\n</credentials>",
    '[{"name": "TOKEN", "valueFrom": {"secretKeyRef": {}}}, {"name": "REGION", "value": "eu"}]',
    '[{"value": "eu", "name": "REGION"}, {"name": "TOKEN"}]',
    "ssh://git@example.com/x.git https://ann@example.com/shop mailto:ann@example.com https://exam...",
    "mysql -u ann -p shop; docker run -p 80:80 mysql; mkdir -p /tmp/x",
    "['mysql', '-p', 'shop']",
    "PWD=/app pwd=. first_pass=done pass=2 session=default next_page_token=abc",
    "npm_package_devDependencies_typescript ops_dashboard_for_the_night_shift",
    'WHERE ("expire_date" > %s AND "session_key" = %s) LIMIT 21',
    "WHERE (users.password = %(password_1)s) AND users.api_key = ?",
    "UPDATE users SET password=$1::VARCHAR WHERE users.id = $2::INTEGER",
  ])("leaves %s", (text) => {
    expect(redactor.text(text)).toBe(text);
  });

  it.each(Object.entries(SHAPES))("leaves no part of %s, wherever it is cut", (_, secret) => {
    const padding = "lorem ipsum ".repeat(20);
    expect(redactor.text(`got ${secret} there`)).not.toMatch(PIECES);
    for (let length = 1; length <= secret.length; length++) {
      const start = secret.slice(0, length);
      for (const cut of [`got ${start}...`, `Error("got ${start}...") again`, padding + start]) {
        expect(redactor.text(cut).replace(padding, "")).not.toMatch(/Zq7|ZQ7|Xw9|Kp2|Rt6/);
      }
    }
  });

  it("finds a secret of the environment with no name beside it, whole or cut", () => {
    const knowing = new Redactor();
    knowing.known.learn({ DB_PASSWORD: "tr0ub4dor&3", POSTGRES_PASSWORD: "postgres", HOSTNAME: "web-7f9c4d" });
    expect(knowing.text("postgres on web-7f9c4d refused tr0ub4dor&3, then tr0ub... twice")).toBe(
      "postgres on web-7f9c4d refused [redacted], then [redacted]... twice",
    );
  });

  it("finds the password of a URL in the environment by itself", () => {
    const knowing = new Redactor();
    knowing.known.learn({ DATABASE_URL: "postgres://ann:tr0ub4dor@db/shop", PWD: "/srv/app2024" });
    expect(knowing.text("refused tr0ub4dor in /srv/app2024")).toBe("refused [redacted] in /srv/app2024");
  });

  it("changes nothing the second time, and never throws", () => {
    const words = [
      "password",
      "token",
      "Cookie",
      "=",
      ": ",
      "'",
      '"',
      "\\",
      "(",
      ")",
      "[",
      "]",
      " ",
      "\n",
      "x1",
      "...",
      "<password>",
      "</password>",
      ";Pwd=",
      "name=",
      " value=",
    ];
    const texts = fc.array(fc.constantFrom(...words, "://", "@", "eyJ", BODY)).map((parts) => parts.join(""));
    fc.assert(
      fc.property(texts, (text) => {
        const once = redactor.text(text);
        expect(redactor.text(once)).toBe(once);
      }),
      { seed: 8, numRuns: 2000 },
    );
  });
});

describe("a private key", () => {
  const pem = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs1", format: "pem" });
  const lines = pem.toString().trim().split("\n");
  const body = lines.slice(1, -1);
  const leaked = (text: string) => body.filter((line) => text.includes(line.slice(0, 8)));

  it("is masked in a log, in a repr and in JSON", () => {
    const prefixed = lines.map((line) => `api-1 | ${line}`).join("\n");
    for (const text of [
      lines.join("\n"),
      lines.join(" "),
      prefixed,
      JSON.stringify(pem),
      JSON.stringify(JSON.stringify(pem)),
    ]) {
      expect(leaked(redactor.text(text))).toEqual([]);
    }
  });

  it("is masked line by line in a stream, wherever the stream starts", () => {
    for (let start = 0; start < body.length; start++) {
      expect(leaked(lines.slice(start).map(redactor.lines()).join("\n"))).toEqual([]);
    }
  });

  it("is masked in any excerpt, which keeps its line numbers", () => {
    const file = `import os\nSIGNER = """${pem}"""\nprint(SIGNER)\n`;
    for (let line = 1; line < lines.length + 4; line++) {
      const source = excerpt(file, line, 3);
      const masked = redactor.data({ source }).source;
      expect(leaked(masked)).toEqual([]);
      expect(masked.match(/^[> ] +\d+ \|/gm)).toEqual(source.match(/^[> ] +\d+ \|/gm));
    }
  });
});

describe("source", () => {
  it.each([
    ['PASSWORD = "hunter2"', 'PASSWORD = "[redacted]"'],
    ['api_key: str = "abc"', 'api_key: str = "[redacted]"'],
    ['os.environ["API_KEY"] = "abc"', 'os.environ["API_KEY"] = "[redacted]"'],
    ['if token == "abc":', 'if token == "[redacted]":'],
    ['key = os.getenv("SECRET_KEY", "abc")', 'key = os.getenv("SECRET_KEY", "[redacted]")'],
    ['dsn = "host=db password=abc port=1"', 'dsn = "host=db password=[redacted] port=1"'],
    ['hidden = SecretStr("abc")', 'hidden = SecretStr("[redacted]")'],
  ])("loses only the literal in %s", (statement, masked) => {
    expect(redactor.data({ statement }).statement).toBe(masked);
  });

  it.each([
    'password = request.form["password"]',
    "token = other2",
    'credentials = {"user": form["user"], "key": form.get("key")}',
    'secret = Vault("payments").read()',
    'if "-----BEGIN PRIVATE KEY-----" in data: return load(data)',
    'headers = {"Authorization": "Bearer %s" % token}',
    "if not token: raise Denied",
    'raise Denied("Bad token: expired")',
    'url = f"/reset?token={token}&pwd=%s" + "&password=" + other',
    'value = secret("db-main")',
  ])("keeps %s", (source) => {
    expect(redactor.data({ file: "/app/main.py", source }).source).toBe(source);
  });

  it("is read as plain text where the file is not Python", () => {
    expect(redactor.data({ file: "/app/.env", source: "> 1 | TOKEN=abc" }).source).toBe("> 1 | TOKEN=[redacted]");
  });

  it("is hidden whole where the file is a mounted secret", () => {
    for (const file of ["/run/secrets/db", "/etc/app/api-key"]) {
      expect(redactor.data({ file, source: "> 1 | abc" }).source).toBe("[redacted]");
    }
    expect(redactor.data({ file: "/app/secrets/token.py", source: "> 1 | abc" }).source).toBe("> 1 | abc");
  });

  it("of the sample shop is left as it is", () => {
    const folder = join(REPOSITORY, "images/shop/shop");
    const files = readdirSync(folder).filter((name) => name.endsWith(".py"));
    const sources = files.map((name) => ({ source: readFileSync(join(folder, name), "utf8") }));
    expect(sources.length).toBeGreaterThan(3);
    expect(redactor.data(sources)).toEqual(sources);
  });
});

describe("data", () => {
  it("is masked by key, after an option, and as a variable, and the original stays", () => {
    const given = {
      env: { DB_PASSWORD: "x", PWD: "/app" },
      args: ["--token", "x", "--port", "80"],
      variables: [
        { name: "password", value: "'x'" },
        { name: "'api_key'", value: "None" },
        { name: "dsn", value: "'pg://ann:x@db'" },
      ],
      evaluated: { expression: 'headers["Cookie"]', result: "'x'" },
    };
    const before = structuredClone(given);
    expect(redactor.data(given)).toEqual({
      env: { DB_PASSWORD: "[redacted]", PWD: "/app" },
      args: ["--token", "[redacted]", "--port", "80"],
      variables: [
        { name: "password", value: "'[redacted]'", redacted: true },
        { name: "'api_key'", value: "None" },
        { name: "dsn", value: "'pg://ann:[redacted]@db'", redacted: true },
      ],
      evaluated: { expression: 'headers["Cookie"]', result: "'[redacted]'", redacted: true },
    });
    expect(given).toEqual(before);
  });
});

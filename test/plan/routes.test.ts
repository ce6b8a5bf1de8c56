import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Project } from "../../src/plan/code/project.js";
import { RouteIndex } from "../../src/plan/code/routes.js";
import { folderWith } from "../support/folders.js";
import { planOf, SAMPLES } from "./planning.js";

const view = (name: string, decorator = "") => `${decorator}\ndef ${name}(request):\n    pass\n`;

it.each([
  [
    "the first of two FastAPI routes that fit",
    "GET /users/me",
    { "m.py": `app = FastAPI()${view("right", '\n@app.get("/users/{id}")')}${view("wrong", '@app.get("/users/me")')}` },
  ],
  [
    "the more specific of two Flask rules",
    "GET /users/me",
    {
      "m.py": `app = Flask(__name__)${view("wrong", '\n@app.get("/users/<id>")')}${view("right", '@app.get("/users/me")')}`,
    },
  ],
  [
    "a route behind a prefix that only the environment knows",
    "GET /any/where/users",
    { "m.py": `r = APIRouter()\napp.include_router(r, prefix=os.environ["P"])${view("right", '\n@r.get("/users")')}` },
  ],
  [
    "a router that is included in a loop",
    "GET /v1/users/",
    {
      "m.py": 'for r in ROUTERS:\n    app.include_router(r, prefix="/v1")',
      "u.py": `r = APIRouter(prefix="/users")${view("right", '\n@r.get("/")')}`,
    },
  ],
  [
    "a router that a package re-exports",
    "GET /b/7",
    {
      "m.py": 'from api import one, two\napp.include_router(one, prefix="/a")\napp.include_router(two, prefix="/b")',
      "api/__init__.py": "from .a import router as one\nfrom .b import *\ntwo = router",
      "api/a.py": `router = APIRouter()${view("wrong", '\n@router.get("/{id}")')}`,
      "api/b.py": `router = APIRouter()${view("right", '\n@router.get("/{id}")')}`,
    },
  ],
  [
    "a blueprint that is made in a package and imported inside the factory",
    "POST /auth/login",
    {
      "app/__init__.py":
        'def create_app():\n    app = Flask(__name__)\n    from app.auth import bp as auth_bp\n    app.register_blueprint(auth_bp, url_prefix="/auth")',
      "app/auth/__init__.py": 'bp = Blueprint("auth", __name__)\nfrom app.auth import routes',
      "app/auth/routes.py": `from app.auth import bp${view("right", '\n@bp.route("/login", methods=("GET", "POST"))')}`,
      "app/other.py": `bp = Blueprint("o", __name__, url_prefix="/o")${view("wrong", '\n@bp.post("/login")')}`,
    },
  ],
  [
    "a Django view in a package of views, behind an included module",
    "GET /shop/caf%C3%A9/",
    {
      "urls.py": 'from shop import urls as shop_urls\nurlpatterns = [path("shop/", include(shop_urls))]',
      "shop/urls.py":
        'from . import views\nurlpatterns = [\n    path(\n        "café/",  # menu\n        views.right,\n    ),\n]',
      "shop/views/__init__.py": "from .menu import right",
      "shop/views/menu.py": view("right"),
    },
  ],
  [
    "an aiohttp route in a sub-application",
    "GET /admin/jobs/3",
    {
      "m.py": `${view("right")}admin = web.Application()\nadmin.router.add_get("/jobs/{id}", right)\napp.add_subapp("/admin/", admin)`,
    },
  ],
  [
    "a route, though routers and imports go in circles",
    "GET /x",
    {
      "a.py": `from b import s, t\nr = APIRouter()\nr.include_router(s)\nr.include_router(t)${view("right", '\n@r.get("/x")')}`,
      "b.py": "from a import r, t\ns = APIRouter()\ns.include_router(r)",
    },
  ],
])("finds %s", (_, endpoint, files) => {
  const [method, path] = endpoint.split(" ");
  const project = new Project(new Map(Object.entries(files).map(([name, text]) => [`/src/${name}`, text])));
  expect(new RouteIndex(project).find({ method, path })?.name).toBe("right");
});

const failing = (endpoint: string) => `"${endpoint} HTTP/1.1" 500 0\n`;

it.each(JSON.parse(readFileSync(join(SAMPLES, "routes/cases.json"), "utf8")))(
  "names the line that the framework ran for $endpoint in $app",
  async ({ app, endpoint, ran }) => {
    const [first] = (await planOf(join(SAMPLES, "routes/apps", app), failing(endpoint))).targets;
    expect(`${first.file_hint}:${first.line}`).toBe(ran);
    if (endpoint === "GET /about/us")
      expect(first).toMatchObject({ confidence: "low", rationale: expect.stringContaining("catch-all") });
  },
);

it("prefers a route whose prefix is unknown to a catch-all, and the app's route to an example's", async () => {
  const root = folderWith({
    "main.py": `app = Flask(__name__)${view("wrong", '\n@app.get("/<path:rest>")')}`,
    "users.py": `bp = Blueprint("users", __name__)${view("right", '\n@bp.get("/users")')}`,
    "examples/demo.py": `app = Flask(__name__)${view("wrong", '\n@app.get("/v1/users")')}`,
  });
  const { targets } = await planOf(root, failing("GET /v1/users"));
  expect(targets[0]).toMatchObject({ function: "right", confidence: "low" });
});

it("finds a route in a file of any name, in a checkout too large to search whole at first", () => {
  const files = new Map(Array.from({ length: 10_001 }, (_, at) => [`/src/part${at}/logic.py`, "x = 1\n"]));
  files.set("/src/odd.py", `app = FastAPI()${view("right", '\n@app.get("/users")')}`);
  expect(new RouteIndex(new Project(files)).find({ method: "GET", path: "/users" })?.name).toBe("right");
});

it.each([
  "examples/basic/app.py",
  "docs/tutorial.py",
  "docs_src/first.py",
  "tests/apps/site.py",
  "shop/testing/app.py",
])("never takes %s for the entry point", async (file) => {
  const files = { [file]: "app = Flask(__name__)\n", "shop/about.py": '"""\napp = Flask(__name__)\n"""\n' };
  expect((await planOf(folderWith(files), "started\n")).targets).toEqual([]);
  const withApp = folderWith({ ...files, "src/shop/site/web.py": "app = Flask(__name__)\n" });
  expect((await planOf(withApp, "started\n")).targets).toMatchObject([{ file_hint: "src/shop/site/web.py" }]);
});

"""A Django handler with three queries and about 320 lines, behind a server that takes the CPU time of each call.

It is served twice: bare, and as a new project has it, with the stock middleware and a user who is signed in.
"""

import io
import os
import sys
import threading
import time
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, HTTPServer

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, JsonResponse
from django.urls import path

settings.configure(
    SECRET_KEY="only-for-the-benchmark-4f9a1c77",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    MIDDLEWARE=["django.middleware.security.SecurityMiddleware", "django.middleware.common.CommonMiddleware"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)
django.setup()

from django.contrib.auth.decorators import login_required  # noqa: E402
from django.contrib.auth.models import Group, User  # noqa: E402
from django.test import Client  # noqa: E402

STOCK_MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
RATES = {"staff": 0.8, "reader": 1.0}
entered, released = threading.Event(), threading.Event()


def price(user: User, base: int) -> int:
    kind = "staff" if user.is_staff else "reader"
    cents = round(base * RATES[kind])
    if user.id % 5 == 0:
        cents -= 50
    return cents


def rows_of(members: Iterable[User]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for member in members:
        cents = price(member, 1200)
        label = member.username.title()
        rows.append({"name": label, "cents": cents})
    return rows


def invoice(request: HttpRequest) -> JsonResponse:
    request.user = User.objects.get(username="reader-0")
    team = Group.objects.get(name=request.GET["team"])
    rows = rows_of(team.user_set.order_by("id"))
    return JsonResponse({"team": team.name, "rows": rows})


def hold(_: HttpRequest) -> JsonResponse:
    entered.set()
    released.wait()
    return JsonResponse({})


def serve(route: str, debug: str) -> float:
    environ = {"REQUEST_METHOD": "GET", "PATH_INFO": route, "QUERY_STRING": "team=editors", "HTTP_X_DEBUG": debug}
    whole = {**environ, "HTTP_HOST": "localhost", "wsgi.url_scheme": "http", "wsgi.input": io.BytesIO()}
    application, cookie = (stock, session_cookie) if route == "/stock" else (bare, "")
    whole["HTTP_COOKIE"] = cookie
    start = time.thread_time()
    response = application(whole, lambda *_: None)
    b"".join(response)
    response.close()
    spent = time.thread_time() - start
    assert response.status_code == 200
    return spent * 1000


def served_in(seconds: float) -> list[float]:
    count, end, began = 0, time.monotonic() + seconds, time.thread_time()
    while time.monotonic() < end:
        serve("/stock", "other")
        count += 1
    return [count, time.thread_time() - began]


class Control(BaseHTTPRequestHandler):
    """`/bare?me` and `/stock?other` time a request. `/hold` begins one that lasts until `/release`.

    `/count?8` serves requests for that many seconds, and gives their count and the CPU time that it got.
    """

    def do_GET(self) -> None:
        if self.path == "/hold":
            entered.clear()
            released.clear()
            threading.Thread(target=serve, args=("/hold", "me")).start()
            entered.wait()
        elif self.path == "/release":
            released.set()
        route, _, debug = self.path.partition("?")
        body = str(served_in(float(debug)) if route == "/count" else serve(route, debug)) if debug else ""
        self.send_response(200)
        self.send_header("X-Worker-Pid", str(os.getpid()))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


urlpatterns = [path("bare", invoice), path("stock", login_required(invoice)), path("hold", hold)]
call_command("migrate", verbosity=0)
Group.objects.create(name="editors").user_set.set([User.objects.create_user(f"reader-{index}") for index in range(36)])
bare = get_wsgi_application()
settings.MIDDLEWARE = STOCK_MIDDLEWARE
stock, browser = WSGIHandler(), Client()
browser.force_login(User.objects.get(username="reader-0"))
session_cookie = f"sessionid={browser.cookies['sessionid'].value}"
HTTPServer((sys.argv[1], int(sys.argv[2])), Control).serve_forever()

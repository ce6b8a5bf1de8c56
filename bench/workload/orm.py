"""Five frames that hold Django's objects. It times the call in CPU time, as `routes.py` does."""

import os
import sys
import time
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, HttpResponse
from django.urls import path

settings.configure(
    SECRET_KEY="only-for-the-benchmark-4f9a1c77",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)
django.setup()

from django.contrib.auth.models import Group, Permission, User  # noqa: E402


def describe(user: User, permission: Permission) -> str:
    kind = permission.content_type
    return f"{user.username} may {permission.codename} in {kind.app_label}"  # mark: innermost


def first_right(user: User, group: Group) -> str:
    permissions = group.permissions.select_related("content_type")[:3]
    return describe(user, next(iter(permissions)))


def of_member(user: User) -> str:
    group = user.groups.get()
    return first_right(user, group)


def of_team(name: str) -> str:
    members = User.objects.filter(groups__name=name).order_by("id")
    return of_member(next(iter(members)))


def rights(request: HttpRequest) -> HttpResponse:
    start = time.thread_time()
    request.user = User.objects.get(username="reader-0")
    of_team("editors")
    body = f"{(time.thread_time() - start) * 1000}"
    return HttpResponse(body, headers={"X-Worker-Pid": os.getpid(), "Content-Length": len(body)})


class Quiet(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


urlpatterns = [path("rights", rights), path("health", rights)]
call_command("migrate", verbosity=0)
editors = Group.objects.create(name="editors")
editors.permissions.set(Permission.objects.all())
editors.user_set.set([User.objects.create_user(f"reader-{index}") for index in range(5)])
make_server(sys.argv[1], int(sys.argv[2]), get_wsgi_application(), handler_class=Quiet).serve_forever()

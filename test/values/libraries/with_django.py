import django
from django import forms
from django.conf import settings

from watched import complete, message, note_sql, report, show, throw

settings.configure(
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    ALLOWED_HOSTS=["*"],
    TAX=7,
)
django.setup()

from django.core.exceptions import ValidationError
from django.db import connection, models
from django.db.models import Count, F, Q
from django.http import JsonResponse
from django.test import AsyncRequestFactory, RequestFactory
from django.utils.functional import SimpleLazyObject, lazy
from django.utils.translation import gettext_lazy
from rest_framework import serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response


class Shouting(models.CharField):
    def get_prep_value(self, value):
        return value


class Author(models.Model):
    name = Shouting(max_length=20)
    password = models.CharField(max_length=20)

    class Meta:
        app_label = "shelf"

    def __str__(self):
        return self.name

    @property
    def count(self):
        return self.book_set.count()


class Book(models.Model):
    title = models.CharField(max_length=20)
    author = models.ForeignKey(Author, models.CASCADE)

    class Meta:
        app_label = "shelf"


class BookSerializer(serializers.Serializer):
    qty = serializers.IntegerField()


def load_user():
    return Author.objects.get()


with connection.schema_editor() as editor:
    editor.create_model(Author)
    editor.create_model(Book)
connection.connection.set_trace_callback(note_sql)
ada = Author.objects.create(name="ada", password="plain")
Book.objects.create(title="Notes", author=ada)

evaluated = Book.objects.all()
list(evaluated)
loaded = SimpleLazyObject(load_user)
assert loaded.name
show(
    model=ada,
    deferred=Author.objects.only("id").get(),
    related=Book.objects.select_related("author").get(),
    annotated=Book.objects.annotate(copies=Count("id")).get(),
    half_built=Book.__new__(Book),
    pending=Author.objects.filter(name__startswith="a", id=1).order_by("-id")[:5],
    joined=Book.objects.filter(Q(author__name="ada") | Q(id__gt=F("author_id"))).exclude(title="x"),
    secret_filter=Author.objects.filter(password__in=["plain"]),
    evaluated=evaluated,
    manager=Author.objects,
    lazy_user=SimpleLazyObject(load_user),
    loaded_user=loaded,
    lazy_text=gettext_lazy("Welcome"),
    lazy_call=lazy(load_user, str)(),
    response=JsonResponse({"a": 1}, status=201),
)
complete("books[0].ti", books=evaluated)
complete("user.cou", user=loaded)
complete("user.count.", user=loaded)

unread = RequestFactory().post("/books?page=2&token=abc", b"{}", "application/json", HTTP_AUTHORIZATION="Basic abc")
unread.user = SimpleLazyObject(load_user)
form = RequestFactory().post("/login", {"name": "ada", "password": "plain"})
assert form.POST
form.user = loaded
signup = type("Signup", (forms.Form,), {"name": forms.CharField(), "age": forms.IntegerField()})({"age": "old"})
assert not signup.is_valid()
login = type("Login", (forms.Form,), {"password": forms.CharField()})({})
assert not login.is_valid()
show(invalid=signup, no_password=login)
show(unread=unread, form=form, asgi=AsyncRequestFactory().get("/books", {"page": 2}))
assert unread.body == b"{}"

wrapped = Request(RequestFactory().post("/orders", b'{"qty": "many"}', "application/json"), [JSONParser()])
show(drf_unread=wrapped)
serializer = BookSerializer(data=wrapped.data)
message("drf", lambda: serializer.is_valid(raise_exception=True))
show(drf=wrapped, serializer=serializer, drf_response=Response({"a": 1}, 400))
message("django", lambda: throw(ValidationError({"title": ["Too long."]})))
message("missing", lambda: Book.objects.get(id=9))
report()

"""Showing a form validates nothing, translates nothing and opens no database, and its errors stay as they were."""

import django
from django import forms
from django.conf import settings
from django.db import connection, models
from django.utils.functional import lazy
from witness import Stumble, expect, run, stumbling

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}, USE_I18N=False)
django.setup()
translated = []
translate = lazy(lambda text: translated.append(text) or text, str)


class Shop(models.Model):
    class Meta:
        app_label = "witness"


class Choice(forms.Form):
    """Validating or printing it runs a query."""

    shop = forms.ModelChoiceField(Shop.objects.all())


class Person(forms.Form):
    name = forms.CharField(error_messages={"required": translate("Give a name.")})
    age = forms.IntegerField(min_value=18)


def state_of(form):
    """The identity of all that the form, its lists of errors and the errors store."""
    lists = list((vars(form)["_errors"] or {}).values())
    holders = [form, *lists, *(error for errors in lists for error in errors.data)]
    return [{name: id(value) for name, value in vars(each).items()} for each in holders]


def check(invalid, unchecked):
    with stumbling:
        raise Stumble(invalid.errors)  # mark: probe


def turn():
    invalid, unchecked = Person({"age": "7"}), Choice({"shop": "1"})
    invalid.is_valid()
    before = state_of(invalid), state_of(unchecked)
    translated.clear()
    check(invalid, unchecked)
    expect((translated, connection.connection), ([], None), "the translations and the connection")
    expect((state_of(invalid), state_of(unchecked)), before, "the forms")
    expect(list(invalid.errors["name"]), ["Give a name."], "the error")


run(turn)

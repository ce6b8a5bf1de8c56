"""Noting the exception behind a 500, and the template of a query, runs none of their code and keeps nothing alive."""

import gc
import sys
import weakref
from functools import partial

import django
from django.conf import settings
from django.db import connection
from django.http import HttpResponse
from django.template import Context, Engine, Origin, Template
from witness import expect, run

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}, USE_I18N=False)
django.setup()
gc.disable()
ran = []
cursor = connection.cursor()
PAGE = Template("{{ shop.count }}\n{{ shop.owner }}", Origin("/templates/shop.html"), engine=Engine())


class Closed(Exception):
    def __str__(self):
        ran.append("__str__")
        return "closed"


class Shop:
    count = staticmethod(partial(cursor.execute, "SELECT 1"))  # so that the template itself makes the query

    def owner(self):
        raise Closed("for lunch")


def turn():
    shop = Shop()
    freed = weakref.ref(shop)
    try:
        PAGE.render(Context({"shop": shop}))
    except Closed as error:
        before = error.__traceback__, error.__context__, error.args
        HttpResponse(status=500)
        expect(sys.exc_info()[1] is error, True, "that the exception is still being handled")
        expect((error.__traceback__, error.__context__, error.args), before, "the exception")
        del before
    del shop
    expect((ran, freed()), ([], None), "what ran, and the template's variable")


run(turn)

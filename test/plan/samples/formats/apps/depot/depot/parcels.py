import ctypes
import time

from flask import Blueprint
from flask.views import MethodView

parcels = Blueprint("parcels", __name__, url_prefix="/parcels")
WEIGHTS = {1: 2.5}


def weight_of(number):
    return WEIGHTS[number]


def label_for(code):
    prefix, serial = code.split("-")
    return prefix + serial


@parcels.route("/<code>")
def label(code):
    return label_for(code)


@parcels.route("/<int:number>")
def weigh(number):
    return str(weight_of(number))


@parcels.post("/scan")
def scan():
    return ctypes.string_at(0)


@parcels.get("/wait")
def wait():
    time.sleep(30)


class Notes(MethodView):
    def get(self, number):
        return ""

    def post(self, number):
        return [][number]


parcels.add_url_rule("/<int:number>/notes", view_func=Notes.as_view("notes"))

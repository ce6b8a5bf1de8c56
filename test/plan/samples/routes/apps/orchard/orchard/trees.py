from flask import Blueprint
from flask.views import MethodView
from flask_restful import Resource

from orchard.routing import admin_route, hook, json_route

bees = Blueprint("bees", __name__)
wasps = Blueprint("wasps", __name__)


class Harvest(Resource):
    def get(self, **arguments):
        return {}, 500

    def post(self, **arguments):
        return {}, 500


class Trees(MethodView):
    def get(self, id):
        return "", 500

    def post(self):
        return "", 500


class Crates(MethodView):
    def get(self, crate):
        return "", 500

    def delete(self, crate):
        return "", 500


@admin_route("/prune", methods=["POST"])
def prune():
    return "", 500


@json_route("/yield/<int:year>")
def yearly_yield(year):
    return "", 500


@hook("frost")
def frost():
    return "", 500


@bees.get("/<int:id>")
def bee(id):
    return "", 500


@wasps.get("/<int:id>")
def wasp(id):
    return "", 500


def weather():
    return "", 500


def soil():
    return "", 500


def grafts():
    return "", 500

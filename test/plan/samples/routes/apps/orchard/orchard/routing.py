import functools

from flask import Blueprint, Flask
from flask_restful import Api

app = Flask(__name__)
blueprint = Blueprint("api", __name__)
PREFIX = "/v3"
PENDING = []


def scoped(rule):
    return "/<farm>{}".format(rule)


class FarmApi(Api):
    def add_farm_resource(self, resource, *urls, **kwargs):
        urls = [scoped(url) for url in urls]
        return self.add_resource(resource, *urls, **kwargs)


api = FarmApi(blueprint)


def register_collection(view, name, key="id"):
    view_func = view.as_view(name)
    base = f"{PREFIX}/{name}"
    app.add_url_rule(base, view_func=view_func, methods=["POST"])
    app.add_url_rule(f"{base}/<int:{key}>", view_func=view_func, methods=["GET", "DELETE"])


def admin_route(rule, **options):
    return app.route("/admin" + rule, **options)


def json_route(rule, methods=("GET",)):
    def decorate(function):
        @app.route("/json%s" % rule, methods=methods)
        @functools.wraps(function)
        def wrapper(**arguments):
            return function(**arguments)

        return wrapper

    return decorate


def hook(name):
    def decorate(function):
        app.add_url_rule(f"/hooks/{name}", view_func=function, methods=["POST"])
        return function

    return decorate


def later(rule, function):
    PENDING.append((rule, function))


def attach(part, where):
    app.register_blueprint(part, url_prefix=PREFIX + where)

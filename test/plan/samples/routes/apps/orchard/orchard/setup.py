from orchard import trees
from orchard.routing import PENDING, api, app, attach, blueprint, later, register_collection

api.add_farm_resource(trees.Harvest, "/harvests", "/harvests/<int:year>", endpoint="harvests")
register_collection(trees.Trees, "trees")
register_collection(trees.Crates, "crates", key="crate")
attach(trees.bees, "/bees")
attach(trees.wasps, "/wasps")
later("/grafts/open", trees.grafts)

SENSORS = {"/sensors/weather": trees.weather, "/sensors/soil": trees.soil}
for rule, view in SENSORS.items():
    app.add_url_rule(rule, view_func=view)
for rule, view in PENDING:
    app.add_url_rule(rule, view_func=view)
app.register_blueprint(blueprint)


@app.route("/<path:rest>")
def front_end(rest):
    return "", 500

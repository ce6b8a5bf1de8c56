from litestar import Litestar, Router

from atlas import maps

HANDLERS = [maps.Sheets, maps.Surveys, maps.places]


def create_app() -> Litestar:
    api = Router("/api", route_handlers=[*HANDLERS, Router(path="/rivers", route_handlers=[maps.river])])
    app = Litestar(route_handlers=[api])
    app.register(maps.legend)
    return app


app = create_app()

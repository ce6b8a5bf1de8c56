import tornado.web
from tornado.web import url

from signals import handlers
from signals.handlers import Lamp, Lamps

API = "/api/v1"


def staff(name, handler):
    return (f"/staff/{name}", handler)


class Box(tornado.web.Application):
    def __init__(self):
        rules = [
            (API + r"/lamps", Lamps),
            (API + r"/lamps/faulty", handlers.Faulty),
            url(rf"{API}/lamps/([^/]+)", Lamp, name="lamp"),
            tornado.web.URLSpec(r"/reports/(.*)\.csv", handlers.Report, {"limit": 5}),
            staff("crew", handlers.Crew),
        ] + handlers.ROUTES
        rules.append((r"^/shift$", handlers.Shift))
        super().__init__(rules + [(r".*", handlers.Missing)])


app = Box()

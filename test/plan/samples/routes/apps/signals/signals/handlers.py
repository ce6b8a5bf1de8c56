from tornado import web


class Base(web.RequestHandler):
    def delete(self, *parts):
        self.set_status(500)


class Lamps(Base):
    def get(self):
        self.set_status(500)


class Lamp(Base):
    async def get(self, lamp):
        self.set_status(500)

    def put(self, lamp):
        self.set_status(500)


class Faulty(Base):
    def get(self):
        self.set_status(500)


class Points(Base):
    def post(self, points, side):
        self.set_status(500)


class Report(Base):
    def initialize(self, limit):
        self.limit = limit

    def get(self, name):
        self.set_status(500)


class Shift(Base):
    def get(self):
        self.set_status(500)


class Crew(Base):
    def get(self):
        self.set_status(500)


class Missing(Base):
    def prepare(self):
        self.send_error(500)


ROUTES = [(r"/points/(?P<points>[A-Z]\d+)/(?P<side>left|right)/?", Points)]

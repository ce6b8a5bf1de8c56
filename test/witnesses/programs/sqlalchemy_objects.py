"""Showing a statement compiles nothing, runs no query, and leaves the statement and each of its parts as they were.

Showing a result takes no row from it.
"""

import sqlalchemy as sa
from sqlalchemy import orm
from witness import Stumble, expect, run, stumbling

ran = []
engine = sa.create_engine("sqlite://")
sa.event.listen(engine, "before_cursor_execute", lambda *_: ran.append("query"))


class Cents(sa.TypeDecorator):
    impl, cache_ok = sa.Integer, True

    def bind_expression(self, value):
        ran.append("compilation")
        return value


class Order(orm.declarative_base()):
    __tablename__ = "orders"
    id = sa.Column(sa.Integer, primary_key=True)
    total = sa.Column(Cents)


def state_of(value):
    """All that a statement's parts store. SQLAlchemy adds attributes to them as its properties are first read."""
    if isinstance(value, (list, tuple)):
        return list(map(state_of, value))
    if isinstance(value, sa.sql.ClauseElement) and not isinstance(value, (sa.Table, sa.Column)):
        return {name: state_of(each) for name, each in vars(value).items()}
    return id(value)


def check(query, change, condition, ordering, result, column, source):
    with stumbling:
        raise Stumble(query)  # mark: probe


def turn():
    wanted = sa.bindparam("wanted", callable_=lambda: ran.append("parameter") or 1)
    condition = sa.or_(Order.id == wanted, sa.func.abs(Order.total) > 5)
    query = sa.select(Order.id).where(condition, Order.total == 7).order_by(Order.id.desc()).limit(3)
    statements = query, sa.update(Order).values(total=9), condition, Order.total.asc()
    with engine.connect() as connection:
        result = connection.execute(sa.select(Order.id))
        before = state_of(statements)
        ran.clear()
        check(*statements, result, Order.total, engine)
        expect(ran, [], "what ran")
        expect(state_of(statements), before, "the statements")
        expect(result.all(), [(1,)], "the rows of the result that was shown")
        expect(connection.execute(query).all(), [(1,)], "the rows")


Order.metadata.create_all(engine)
with engine.begin() as first:
    first.execute(sa.insert(Order).values(id=1, total=7))
run(turn)

import sqlalchemy as sa
from sqlalchemy import orm

from watched import evaluate, message, note_sql, report, show

Base = orm.declarative_base()


class Customer(Base):
    __tablename__ = "customers"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column("full_name", sa.String, unique=True)
    api_key = sa.Column(sa.String)
    notes = orm.deferred(sa.Column(sa.String))
    orders = orm.relationship("Order", back_populates="customer")

    def __repr__(self):
        return f"{self.name} with {len(self.orders)} orders"


class Order(Base):
    __tablename__ = "orders"
    id = sa.Column(sa.Integer, primary_key=True)
    customer_id = sa.Column(sa.ForeignKey("customers.id"))
    customer = orm.relationship(Customer, back_populates="orders")


engine = sa.create_engine("sqlite://")
sa.event.listen(engine, "connect", lambda connection, _: connection.set_trace_callback(note_sql))
Base.metadata.create_all(engine)
session = orm.Session(engine)
ada = Customer(name="ada", api_key="plain", orders=[Order()])
show(new=Customer(name="bo"))
session.add(ada)
session.commit()
show(expired=ada)
assert ada.name
show(loaded=ada)
assert ada.orders[0].customer
session.add(Order(id=9))
show(related=ada, session=session)
statement = sa.select(Customer.name, Customer.api_key)
show(row=session.execute(statement).one(), mapping=session.execute(statement).mappings().one())
result, scalars = session.execute(statement), session.scalars(statement)
show(result=result, scalars=scalars, attribute=Customer.name, ordering=Customer.name.desc())
assert (len(result.all()), scalars.all()) == (1, ["ada"])
remote = sa.engine.Engine(engine.pool, engine.dialect, sa.engine.make_url("postgresql://shop:plain@db/orders"))
show(engine=remote)
either = sa.or_(Customer.name.like("a%"), Customer.id.in_([1, 2]))
show(
    select=sa.select(Customer).join(Order).where(Customer.id > 1).order_by(Customer.name.desc()).limit(5).offset(10),
    count=sa.select(sa.func.count(Order.id)).where(Order.customer_id.is_(None)),
    either=either,
    long=sa.select(sa.func.coalesce(*[Order.id] * 13)).where(*[Order.id > 1] * 13),
    by_secret=sa.select(Customer.id).where(sa.func.lower(Customer.api_key) == "plain"),
    update=sa.update(Customer).where(Customer.id == sa.bindparam("wanted")).values(name="bo", api_key="plain"),
)
evaluate(select=sa.select(Customer.id).where(Customer.id > 1), condition=Customer.id > 1, column=Order.__table__.c.id)
message("plain", lambda: session.execute(sa.text("INSERT INTO orders (id) VALUES (:id)"), {"id": 1}))
message("secret", lambda: session.execute(Customer.__table__.insert().values(full_name="ada", api_key="plain")))
report()

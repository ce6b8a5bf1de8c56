"""Code whose compiled form reads variables that its lines do not name, or could be thought to."""


class Base:
    def total(self, items, rate):
        return sum(item * rate for item in items)


class Cart(Base):
    __hidden = 1

    def total(self, items, rate):
        subtotal = super().total(items, rate)
        return subtotal + self.__hidden

    def query(self, table, limit):
        return f"""
            SELECT * FROM {table}
            WHERE id = {self.total([limit], 2)}
            LIMIT {limit}
        """

    def message(self, name, count):
        return (
            f"Dear {name}, "  # on three lines
            "you have "
            f"{count} items"
        )


def adder(step):
    def add(number):
        return number + step

    try:
        return [add(each) for each in range(step)]
    except TypeError as error:
        raise ValueError(step) from error

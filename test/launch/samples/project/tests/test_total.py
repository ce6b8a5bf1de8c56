import pytest

from shop import total


@pytest.fixture
def basket():
    basket = {"open": True}
    yield basket
    basket["open"] = False


@pytest.fixture
def database():
    address = "nowhere"
    raise ConnectionError(address)  # mark: fixture


def test_sum(basket):
    prices = [3, 4]  # mark: first
    assert total(prices) == 7  # mark: assert


def test_stored(database):
    assert database


def test_empty():
    assert total([]) == 0


@pytest.mark.xfail
def test_known_to_fail():
    assert total([1]) == 1

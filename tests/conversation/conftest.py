import pytest

from ctxmode.engine.engine import Engine
from support.chat import Chat
from support.model import StandInModel


@pytest.fixture(autouse=True)
def no_model_of_the_users(monkeypatch):
    for name in ("CTXMODE_ENDPOINT", "CTXMODE_MODEL", "CTXMODE_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def engine_on():
    engines = []

    def engine_on(*roots, watch=False):
        engines.append(Engine(watch=watch))
        for root in roots:
            engines[-1].add_folder(root.as_uri())
        engines[-1].catch_up()
        return engines[-1]

    yield engine_on
    for engine in engines:
        engine.shut_down()


@pytest.fixture
def chat(shop, engine_on):
    return Chat(engine_on(shop.root))


@pytest.fixture
def model(monkeypatch):
    model = StandInModel()
    monkeypatch.setenv("CTXMODE_ENDPOINT", model.url)
    yield model
    model.close()

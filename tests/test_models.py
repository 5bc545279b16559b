import shutil
import threading

import pytest

from backstory.config.folders import Folders
from backstory.config.settings import DEFAULT_MODEL, Config, Settings
from backstory.models.pool import Models
from backstory.models.registry import embedding_model
from support.sandbox import model


@pytest.mark.parametrize(
    ("name", "query", "passage"),
    [
        (DEFAULT_MODEL, "", ""),
        ("intfloat/multilingual-e5-large", "query: ", "passage: "),
        ("nomic-ai/nomic-embed-text-v1.5-Q", "search_query: ", "search_document: "),
        ("snowflake/snowflake-arctic-embed-s", "Represent this sentence for searching relevant passages: ", ""),
        ("~/models/e5-small-v2", "query: ", "passage: "),
        ("~/hub/models--intfloat--e5-small-v2/snapshots/ffb93f3", "query: ", "passage: "),
        ("~/e5/minilm-3e5", "", ""),
    ],
)
def test_a_family_is_known_by_its_name(name, query, passage):
    found = embedding_model(name)
    assert (found.query_prefix, found.passage_prefix) == (query, passage)
    assert (found.identity == name) == (not passage)


@pytest.mark.needs_model
def test_queries_and_passages_get_their_prefixes(box):
    plain = model(box.models)
    folder = shutil.copytree(next(box.models.glob("models--*/snapshots/*")), box.root / "e5-small")
    prefixed = Models(Config(Folders.from_environment(), Settings(model=str(folder)))).load()
    assert prefixed.query("why retry") == pytest.approx(plain.query("query: why retry"), abs=1e-5)
    assert prefixed.passage("we retry") == pytest.approx(plain.passage("passage: we retry"), abs=1e-5)


@pytest.mark.needs_model
def test_a_load_that_has_not_started_can_be_cancelled(box):
    model(box.models)
    models, go_on = Models(Config(Folders.from_environment())), threading.Event()
    models.lane.submit(go_on.wait)
    assert models.load_soon().cancel()
    go_on.set()
    assert models.lane.submit(lambda: models.embedder).result() is None
    assert models.load_soon().result() is models.embedder

import numpy as np
import pytest

from memory.events import OWNER
from memory.recall import codes
from memory.recall.query import Scope
from memory.tables.search import PLACE_BITS


@pytest.mark.parametrize("block", [64, 10_000])
@pytest.mark.parametrize(("audience", "untrusted"), [(OWNER, False), (OWNER, True), ("guest", True)])
def test_the_nearest_in_scope_are_found_in_any_block(monkeypatch, block, audience, untrusted):
    monkeypatch.setattr(codes, "BLOCK", block)
    chance, index = np.random.default_rng(1), codes.Index()
    vectors, asked = chance.normal(size=(1000, 384)), chance.normal(size=384)
    alike = range(5, 1000, 37)
    vectors[alike] += asked
    index._add(
        [
            (event << PLACE_BITS, "guest" if event % 3 == 0 else OWNER, event % 2 == 0, vector)
            for event, vector in enumerate(codes.quantise(vectors), 1)
        ]
    )
    index._drop([6 << PLACE_BITS])
    wanted = {
        event
        for event in (place + 1 for place in alike)
        if event not in (6, 43) and (untrusted or event % 2) and (audience == OWNER or event % 3 == 0)
    }
    found = index.nearest(None, codes.quantise([asked])[0], Scope(audience, untrusted, {43}), len(wanted))
    assert len(wanted) > 5 and {passage >> PLACE_BITS for passage in found} == wanted

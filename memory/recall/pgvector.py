"""The nearest vectors on PostgreSQL, from an index that all machines share."""

from collections.abc import Collection

from sqlalchemy import Connection, text

from memory.events import OWNER
from memory.recall.codes import cosines
from memory.recall.query import Scope
from memory.tables.search import PLACE_BITS

RESCORED = 4  # for each passage that is wanted
_TUNE = text("SELECT set_config('hnsw.ef_search', :wanted, true), set_config('hnsw.iterative_scan', :order, true)")
_CLOSE = f"""(SELECT id FROM passage_signs WHERE id >> {PLACE_BITS} <> ALL (CAST(:known AS bigint[])) AND %s
    ORDER BY (signs <~> (SELECT signs_of(:vector))) %s LIMIT :wanted)"""
_VECTORS = "SELECT id, vector FROM passages WHERE id = ANY (ARRAY(%s))"
# Trusted and untrusted passages have an index each, so that neither can crowd out the other.
_ANYONES = text(
    _VECTORS % f"{_CLOSE % ('NOT untrusted', '')} UNION ALL {_CLOSE % ('untrusted AND :untrusted', '')}",
)
# One audience may be a sliver of those indexes, so "+ 0" has its own rows scanned instead.
_AUDIENCES = text(_VECTORS % (_CLOSE % ("audience = :audience AND (:untrusted OR NOT untrusted)", "+ 0")))


class Index:
    cosines = staticmethod(cosines)

    def follow(self, connection: Connection, gone: Collection[int]) -> bool:
        """Triggers have done it."""
        return False

    def nearest(self, connection: Connection, vector: bytes, scope: Scope, limit: int) -> list[int]:
        """Takes those with the fewest differing signs, then scores them again in full."""
        wanted = limit * RESCORED
        connection.execute(_TUNE, {"wanted": str(wanted), "order": "relaxed_order"})
        values = {**scope.parameters, "known": list(scope.known), "vector": vector, "wanted": wanted}
        rows = connection.execute(_ANYONES if scope.audience == OWNER else _AUDIENCES, values).all()
        scored = zip(cosines(vector, [row.vector for row in rows]), (row.id for row in rows), strict=True)
        best = sorted(((cosine, passage) for cosine, passage in scored if cosine is not None), reverse=True)
        return [passage for _, passage in best[:limit]]

"""Which facts hold, and since when. It is worked out on reading, so that forgetting a row revives what it replaced."""

from sqlalchemy import ColumnElement, FromClause, and_, case, exists, func, or_, select

from memory.tables.graph import facts


def is_latest() -> ColumnElement[bool]:
    later = facts.alias()
    return ~exists().where(_follows(later, facts), _same(later, facts))


def is_past(now: float) -> ColumnElement[bool]:
    later = facts.alias()
    begun = or_(later.c.since == "", later.c.held <= now)
    return or_(facts.c.ended, exists().where(_follows(later, facts), _replaces(later, facts), begun))


def overtakes(later: FromClause, earlier: FromClause) -> ColumnElement[bool]:
    """Whether one row replaces or ends another."""
    return and_(_follows(later, earlier), or_(_replaces(later, earlier), and_(_same(later, earlier), later.c.ended)))


def began() -> ColumnElement[str]:
    """A fact that is said again with no date keeps the one that it had, unless it stopped being true in between."""
    dated, between = facts.alias(), facts.alias()
    broken = exists().where(overtakes(between, dated), between.c.held < facts.c.held).correlate_except(between)
    earlier = select(func.max(dated.c.since)).where(
        dated.c.since != "", ~dated.c.ended, _follows(facts, dated), _same(facts, dated), ~broken
    )
    return case((facts.c.since != "", facts.c.since), else_=func.coalesce(earlier.scalar_subquery(), ""))


def _follows(one: FromClause, other: FromClause) -> ColumnElement[bool]:
    after = or_(one.c.held > other.c.held, and_(one.c.held == other.c.held, one.c.event > other.c.event))
    return and_(one.c.subject == other.c.subject, one.c.relation == other.c.relation, after)


def _same(one: FromClause, other: FromClause) -> ColumnElement[bool]:
    return func.coalesce(one.c.object == other.c.object, one.c.value == other.c.value)


def _replaces(one: FromClause, other: FromClause) -> ColumnElement[bool]:
    return and_(or_(one.c.sole, other.c.sole), ~one.c.ended, ~_same(one, other))

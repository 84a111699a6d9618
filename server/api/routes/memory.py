from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from agent.threads import Thread
from memory.blocks import BLOCK_CHARS, LABELS, Blocks, Label
from memory.events import OWNER
from memory.faults import Fault
from memory.graph import Graph, Picture, read_entities
from memory.graph.names import CLEAN, Scope
from memory.summaries import ROOT, Summaries
from memory.tables.graph import entities
from memory.tables.summaries import summaries
from server.api.shared import Limit, RowId, assistant_of, run_tool

router = APIRouter(prefix="/memory", tags=["Memory"])
EVERYTHING = Scope(OWNER, untrusted=True)
MOST_FACTS = 40


class Rewrite(BaseModel):
    text: str = Field(max_length=100_000)
    was: str | None = Field(None, description="The text that was edited; 409 if the block no longer holds it.")


@router.get("/graph", response_model=None)
async def read_graph(
    request: Request, q: Annotated[str, Query(max_length=200)] = "", limit: Annotated[int, Query(ge=1, le=500)] = 60
) -> dict[str, Any]:
    """The most mentioned entities and the relationships among them; with `q`, the entities that go by that name."""
    database = assistant_of(request).database
    graph = Graph(database)
    picture = Picture(await graph.find(q, EVERYTHING), []) if q else await graph.picture(EVERYTHING, limit)
    return {**asdict(picture), "total": await database.value(select(func.count()).select_from(entities))}


@router.get("/graph/{number}", response_model=None)
async def read_entity(request: Request, number: RowId) -> dict[str, Any]:
    """An entity's facts, the entities that they name, its aliases, its summary and its newest mentions."""
    database = assistant_of(request).database
    graph = Graph(database)
    facts = await graph.facts(number, EVERYTHING, MOST_FACTS)
    ids = {number, *(end for fact in facts for end in (fact.subject, fact.object) if end)}
    named = await database.read(lambda connection: read_entities(connection, entities.c.id.in_(ids), limit=len(ids)))
    if all(entity.id != number for entity in named):
        raise HTTPException(404, f"There is no entity {number}; it may have been forgotten.")
    return {
        "entities": named,
        "facts": facts,
        "aliases": await graph.aliases(number),
        "summary": await database.value(select(summaries.c.text).where(summaries.c.entity == number)) or "",
        "quotes": [{"time": time, "text": text} for time, text in await graph.quotes(number, EVERYTHING)],
    }


@router.get("/tree", response_model=None)
async def read_tree(
    request: Request,
    key: Annotated[str, Query(pattern=r"^[\w:-]+$", max_length=100)] = ROOT,
    limit: Limit = 100,
) -> dict[str, Any]:
    """A node of the summary tree and its children. It calls no model, so a node may have no text yet."""
    tree = Summaries(assistant_of(request).database)
    return {"node": await tree.node(key, CLEAN), "children": await tree.children(key, CLEAN, limit)}


@router.get("/blocks", response_model=None)
async def read_blocks(request: Request) -> list[dict[str, Any]]:
    """The core blocks, which are in every prompt of the owner's."""
    held = await Blocks(assistant_of(request).database).current()
    written = {label: {"text": each.text, "author": each.author, "time": each.time} for label, each in held.items()}
    return [{"label": label, "max_chars": BLOCK_CHARS, **written.get(label, {"text": ""})} for label in LABELS]


@router.put("/blocks/{label}", response_model=None)
async def write_block(request: Request, label: Label, rewrite: Rewrite) -> dict[str, str]:
    """Replaces a core block, as `/set_core_memory` does."""
    held = (await Blocks(assistant_of(request).database).current()).get(label)
    if rewrite.was not in (None, held.text if held else ""):
        raise HTTPException(409, "The block changed while you were editing it; copy your text and load it again.")
    result = await run_tool(request, Thread("main"), "set_core_memory", {"block": label, "text": rewrite.text})
    if result.failed:
        raise Fault(result.text)
    return {"detail": f"The change waits for approval {result.approval}." if result.approval else result.text}

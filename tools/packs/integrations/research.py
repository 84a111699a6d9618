"""Searching the web by meaning, posts and repositories."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from agent.tool import Tool
from tools import Risk
from tools.packs.integrations.service import BEARER, Id, Service, integration, only

Repository = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*/\.?\w[\w.-]*$")]
POSTS = 10  # X charges for each, and this is the fewest that it returns


@integration("search", "EXA_API_KEY", {"x-api-key": "{key}"})
def exa(service: Service) -> list[Tool]:
    @service.paid()
    async def exa_search(query: str) -> Any:
        """Search the web by meaning, with a long extract of each page."""
        found = await service.post("/search", query=query, numResults=5, contents={"text": {"maxCharacters": 1400}})
        return only(found["results"], "title", "url", "publishedDate", "text")

    @service.paid()
    async def exa_contents(url: str) -> Any:
        """Exa's copy of a page."""
        return only((await service.post("/contents", urls=[url], text=True))["results"], "title", "url", "text")

    @service.paid()
    async def exa_answer(query: str) -> Any:
        """An answer from the web, with its sources."""
        found = await service.post("/answer", query=query)
        return {"answer": found["answer"], "sources": only(found.get("citations") or [], "title", "url")}

    return [exa_search, exa_contents, exa_answer]


@integration("X", "X_API_BEARER_TOKEN", BEARER)
def x(service: Service) -> list[Tool]:
    fields = {"tweet.fields": "author_id,created_at,public_metrics"}

    @service.paid(cost=service.access.cost * POSTS)
    async def x_search_posts(query: str, next_token: str = "") -> Any:
        """Search the last week's posts on X."""
        return await service.get(
            "/tweets/search/recent", query=query, max_results=POSTS, next_token=next_token, **fields
        )

    @service.paid()
    async def x_read_post(id: Id) -> Any:
        """Read one post on X."""
        return await service.get(f"/tweets/{id}", **fields)

    return [x_search_posts, x_read_post]


@integration("GitHub", "GITHUB_TOKEN", BEARER | {"Accept": "application/vnd.github+json"}, "/rate_limit")
def github(service: Service) -> list[Tool]:
    @service.free()
    async def github_find_repositories(query: str, page: PositiveInt = 1) -> Any:
        """Search GitHub's repositories."""
        found = await service.get("/search/repositories", q=query, per_page=10, page=page)
        rows = only(found["items"], "full_name", "description", "stargazers_count", "language", "html_url")
        return {"total": found["total_count"], "repositories": rows}

    @service.free(scope="repository")
    async def github_repository_issues(
        repository: Repository, state: Literal["open", "closed", "all"] = "open", page: PositiveInt = 1
    ) -> Any:
        """List the issues of OWNER/NAME."""
        query = {"state": state, "per_page": 30, "page": page}
        response = await service.api.request("GET", f"/repos/{repository}/issues", params=query, follow_redirects=True)
        issues = only([each for each in response.json() if "pull_request" not in each], "number", "title", "state")
        return {"issues": issues, "next_page": page + 1 if "next" in response.links else None}

    @service.free(risk=Risk.WRITE_HIGH, scope="repository")
    async def github_file_issue(repository: Repository, title: str, body: str = "") -> Any:
        """Open an issue in OWNER/NAME."""
        return (await service.post(f"/repos/{repository}/issues", title=title, body=body))["html_url"]

    return [github_find_repositories, github_repository_issues, github_file_issue]

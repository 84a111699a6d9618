import pytest

from tests.jobs.conftest import clock  # noqa: F401
from tests.kit.mailserver import dovecot, mailhost  # noqa: F401
from tests.kit.office import caldav  # noqa: F401
from tests.kit.services import Service, keyless


@pytest.fixture
async def service(app):
    """Stands in for the weather and for Composio."""
    async with Service() as service:
        app.variables |= keyless(service) | {"WEATHER_LOCATION": "Porto", "COMPOSIO_BASE_URL": service.url}
        yield service


@pytest.fixture
def composio(app, service):
    """`composio(SLUG, answer, …)` scripts a tool's data, and returns the list that its arguments will be put in."""
    app.variables["COMPOSIO_API_KEY"] = "composio-key-0123456789"

    def script(slug, *answers):
        calls = []

        def execute(request):
            calls.append(request.body["arguments"])
            answer = answers[min(len(calls), len(answers)) - 1]
            return answer if isinstance(answer, int) else {"successful": True, "data": answer}

        service.routes[f"POST /api/v3.1/tools/execute/{slug}"] = execute
        return calls

    return script

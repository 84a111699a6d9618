from tests.kit.telegram import telegram  # noqa: F401

"""What every settings model is made of."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

T = TypeVar("T")


class Section(BaseModel):
    """A part of config.yaml. Fields have no defaults, because that file is the one place that states them."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, defer_build=True)


def _split_commas(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


CommaList = Annotated[tuple[T, ...], BeforeValidator(_split_commas)]
Maybe = Annotated[T | None, BeforeValidator(lambda value: None if value == "" else value)]
UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]

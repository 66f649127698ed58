"""The price file's format. It is validated once for each content, since pydantic starts slowly."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from tokeneconomizer.settings.tomlfile import UserFile, UserModel

# A quoted number is taken; true and false, which pydantic would read as 1 and 0, are not.
_no_flag = BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)
Price = Annotated[float, Field(ge=0, le=1e12), _no_flag]


class ModelPrices(UserModel):
    input: Price
    output: Price
    cache_read: Price | None = None
    cache_write: Price | None = None  # for a lifetime that has no price of its own
    cache_write_5m: Price | None = None
    cache_write_1h: Price | None = None

    @model_validator(mode="after")
    def _fill_writes(self) -> Self:
        if self.cache_write_5m is None:
            self.cache_write_5m = self.cache_write
        if self.cache_write_1h is None:
            self.cache_write_1h = self.cache_write
        return self


class PriceFile(UserFile):
    currency: Annotated[str, Field(min_length=1, max_length=8)]
    models: Annotated[dict[str, ModelPrices], Field(min_length=1)]

    @field_validator("models")
    @classmethod
    def _fold_names(cls, models: dict[str, ModelPrices]) -> dict[str, ModelPrices]:
        folded: dict[str, ModelPrices] = {}
        for name, prices in models.items():
            if folded.setdefault(name.strip().lower(), prices) is not prices:
                raise ValueError(f"{name} is priced twice")
        return folded

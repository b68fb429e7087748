"""The target that the examples share. On the command line it is `--type examples/invoices.py:Invoice`."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel, Field


class Line(BaseModel):
    item: str
    qty: int = Field(ge=1)
    price: Decimal = Field(description="The price of one unit")


class Invoice(BaseModel):
    number: str
    vendor: str
    due: date | None = None
    currency: str = Field(description="An ISO 4217 code, such as EUR")
    lines: list[Line]
    total: Decimal

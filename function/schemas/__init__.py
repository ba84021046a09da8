"""The kinds' schemas, for the commands, which have no cluster to ask."""

from function.schemas.catalog import Catalog
from function.schemas.openapi import from_openapi
from function.schemas.report import check_definition, check_xr, notices

__all__ = ["Catalog", "check_definition", "check_xr", "from_openapi", "notices"]

"""Data values schemas: their types, validations and OpenAPI form."""

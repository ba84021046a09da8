"""Where a step's templates come from."""

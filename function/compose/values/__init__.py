"""Where `data.values` comes from: the input's layers and the operator's overrides."""

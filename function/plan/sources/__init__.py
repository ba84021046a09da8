"""Where a plan's objects come from: a cluster, kubectl's output, or a saved plan."""

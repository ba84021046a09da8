"""The XR's conditions that a template may not set."""

CROSSPLANES = ("Ready", "Synced", "Healthy", "UpToDate", "Responsive")
"""Crossplane drops these from a response, and says nothing."""

OURS = ("ResourcesWaiting", "OverrideValuesInUse")
"""ResourcesKept is ours too, but released Compositions may set it themselves."""

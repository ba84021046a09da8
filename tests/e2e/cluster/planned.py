"""Makes the changes of a plan in an object, to compare it with what the cluster then has."""

import copy

from function.compose.observed.marks import ATTEMPT
from function.kube.fieldpath import parse_path


def content(found):
    """Less what the API server and the Usage controller write."""
    labels, notes = (dict(found["metadata"].get(part, {})) for part in ("labels", "annotations"))
    labels.pop("crossplane.io/in-use", None)
    notes.pop(ATTEMPT, None)
    metadata = {"uid": found["metadata"]["uid"], "labels": labels, "annotations": notes}
    return found | {"metadata": metadata, "status": None}


class Added:
    """A new value, to which the API server may add defaults."""

    def __init__(self, value):
        self.value = value.value if isinstance(value, Added) else value

    def __eq__(self, real):
        if isinstance(self.value, dict) and isinstance(real, dict):
            return all(Added(item) == real.get(key) for key, item in self.value.items())
        if isinstance(self.value, list):
            return list(map(Added, self.value)) == real
        return (self.value, type(self.value)) == (real, type(real))

    def __repr__(self):
        return f"Added({self.value!r})"


def index_of(items, step):
    if step.isdecimal():
        return int(step)
    wanted = dict(pair.split("=") for pair in step.split(",")).items()
    matches = (
        index
        for index, item in enumerate(items)
        if isinstance(item, dict) and all(str(item.get(key)) == value for key, value in wanted)
    )
    return next(matches, len(items))


def as_planned(before, fields, after):
    """The object with the plan's fields changed. Of a secret the plan says only that it changes."""
    result = copy.deepcopy(before)
    for field in fields:
        *parents, last = parse_path(field["path"])
        holder = result
        for step in parents:
            is_array = isinstance(holder, list)
            holder = holder[index_of(holder, step)] if is_array else holder.setdefault(step, {})
        if isinstance(holder, list) and (last := index_of(holder, last)) == len(holder):
            holder.append(None)
        old, new = holder[last] if isinstance(holder, list) else holder.get(last), field["to"]
        if field.get("secret"):
            new = after["data"].get(last)
            assert old != new and (old is None, new is None) == (not field["from"], not field["to"])
        else:
            assert old == field["from"] and repr(old) != repr(new), (old, field)
        if new in (None, ""):  # Built-in kinds do not store an empty string.
            del holder[last]
        else:
            holder[last] = Added(new) if old is None else new
    return result

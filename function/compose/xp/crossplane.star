# xp: the request, for templates. Both engines run this file. Each supplies the module that it loads:
#   read(section, name, key) is a read-only object, or with a key that one field of it, or None;
#   names(section) is the sorted names in a section;
#   bind(functions) is a struct of those functions with xr, environment, context and watched.

load("@ytt:base64", "base64")
load("@ytt:ip", "ip")
load("@ytt:sha256", "sha256")
load("crossplane-request.star", "bind", "names", "read")

_PREFIX = "ytt.fn.crossplane.io/"
_NAME = _PREFIX + "composition-resource-name"

def _keys(path):
  if type(path) != "string":
    return list(path)
  end
  chunks = path.split("[")
  keys = [key for key in chunks[0].split(".") if key]
  for chunk in chunks[1:]:
    key, bracket, rest = chunk.partition("]")
    if not bracket:
      fail("the path " + repr(path) + " has a [ with no ]")
    end
    keys.append(key.strip("'\""))
    keys.extend([key for key in rest.split(".") if key])
  end
  return keys
end

def _step(value, key):
  kind = type(value)
  if kind == "dict":
    return value.get(key)
  elif kind == "struct":
    return getattr(value, str(key), None)
  end
  index = int(key, 10) if type(key) == "string" and key.isdigit() else key
  if kind == "list" or kind == "tuple":
    return value[index] if type(index) == "int" and 0 <= index and index < len(value) else None
  elif kind == "yamlfragment" and value:
    for present in value:
      if present == key and key in value:
        return value[key]
      end
    end
    return value[index] if type(index) == "int" and index in value else None
  end
  return None
end

def get(obj, path, default=None):
  for key in _keys(path):
    obj = _step(obj, key)
  end
  return default if obj == None else obj
end

def _field(section, name, path, default):
  keys = _keys(path)
  return get(read(section, name, str(keys[0]) if keys else None), keys[1:], default)
end

def observed(name, path="", default=None):
  return _field("observed", name, path, default)
end

def desired(name, path="", default=None):
  return _field("desired", name, path, default)
end

def observed_names():
  return list(names("observed"))
end

def desired_names():
  return list(names("desired"))
end

def ready(name):
  return read("ready", name, None) == True
end

def condition(name, type):
  for found in observed(name, "status.conditions", []):
    if get(found, ["type"]) == type:
      return found
    end
  end
  return {"type": type, "status": "Unknown"}
end

def _decoded(section, name):
  encoded = read(section, name, None) or {}
  return {key: base64.decode(encoded[key]) for key in encoded}
end

def connection(name):
  return _decoded("connection", name)
end

def credentials(name):
  return _decoded("credentials", name)
end

def required(key):
  return read("required", key, None)
end

def annotations(name, depends_on=[], needs={}, ready=None):
  result = {_NAME: name}
  if depends_on:
    result[_PREFIX + "depends-on"] = depends_on if type(depends_on) == "string" else ",".join(depends_on)
  end
  if type(needs) != "dict":
    fail("needs must be a dict of description to value, such as {\"the VPC's ID\": vpc_id}")
  end
  missing = [str(key) for key in needs if needs[key] == None]
  if missing:
    result[_PREFIX + "hold"] = "waiting for " + ", ".join(missing)
  end
  if ready != None:
    result[_PREFIX + "ready"] = str(ready)
  end
  return result
end

def composed(*wanted):
  def matches(index, left, right):
    found = get(left, ["metadata", "annotations", _NAME])
    return found != None and (not wanted or found in wanted)
  end
  return matches
end

# A change to this algorithm replaces users' resources.
def name(*parts):
  if not parts or [part for part in parts if type(part) not in ("string", "int")]:
    fail("xp.name takes one or more strings or ints, not " + repr(parts))
  end
  parts = [str(part) for part in parts]
  kept = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
  words = "".join([c if c in kept else " " for c in " ".join(parts).elems()]).split()
  label = "-".join(words).lower()[:54].rstrip("-")
  digest = sha256.sum("\x00".join(parts))[:8]
  return label + "-" + digest if label else digest
end

def _address_to_int(address):
  number = 0
  if ":" not in address:
    for octet in address.split("."):
      number = (number << 8) + int(octet, 10)
    end
    return number
  end
  head, tail = [half.split(":") if half else [] for half in address.partition("::")[::2]]
  for group in head + ["0"] * (8 - len(head) - len(tail)) + tail:
    number = (number << 16) + int(group, 16)
  end
  return number
end

def cidr_subnet(cidr, newbits, index):
  network = ip.parse_cidr(cidr)[1]
  address, length = network.string().split("/")
  bits = 128 if ":" in address else 32
  if type(newbits) != "int" or type(index) != "int":
    fail("xp.cidr_subnet takes ints for newbits and index")
  end
  length = int(length) + newbits
  if newbits < 0 or length > bits:
    fail("cannot extend the prefix of {} by {} bits".format(cidr, newbits))
  end
  if index < 0 or index >= 1 << newbits:
    fail("{} more bits give {} no subnet numbered {}".format(newbits, cidr, index))
  end
  number = _address_to_int(address) + (index << (bits - length))
  if bits == 32:
    address = ".".join([str((number >> shift) & 255) for shift in (24, 16, 8, 0)])
  else:
    groups = ["%x" % ((number >> shift) & 65535) for shift in range(112, -1, -16)]
    address = ip.parse_addr(":".join(groups)).string()
  end
  return "{}/{}".format(address, length)
end

xp = bind({
  "get": get,
  "observed": observed,
  "desired": desired,
  "observed_names": observed_names,
  "desired_names": desired_names,
  "ready": ready,
  "condition": condition,
  "connection": connection,
  "credentials": credentials,
  "required": required,
  "annotations": annotations,
  "composed": composed,
  "name": name,
  "cidr_subnet": cidr_subnet,
})

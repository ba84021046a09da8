"""The stated limits. Each sits well above real use."""

MIB = 1024 * 1024

MAX_TEMPLATE_BYTES = 20 * MIB
MAX_FILES = 5000
MAX_FOLDER_DEPTH = 32

MAX_ARTIFACT_BYTES = 32 * MIB
"""Of an artifact's layers, packed or not: the templates, and a tar header for each file."""

MAX_DEPTH = 100
"""Of maps and arrays, in an object of the request or a rendered document."""

MAX_RESPONSE_BYTES = 4 * MIB
"""gRPC's default, which Crossplane has no setting to raise."""

MAX_MESSAGE_LENGTH = 16_000
"""Of a result or a condition. Kubernetes refuses a condition's message beyond 32,768."""

MAX_PRINTS = 1000

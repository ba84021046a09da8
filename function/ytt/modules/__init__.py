"""The `@ytt` modules. The loader imports each when a template first loads it.

A file holds a module under its name in capitals. One that depends on the run, or on the file that
loads it, is made by `module_at` instead.
"""

NAMES = (
    *("assert", "base64", "data", "ip", "json", "library", "math", "md5", "module", "overlay"),
    *("regexp", "sha256", "struct", "template", "toml", "url", "version", "yaml"),
)
# The files that are not named after their module.
FILES = {"assert": "assertions", "md5": "digests", "sha256": "digests", "module": "struct"}

"""The `@ytt` modules. The loader imports each when a template first loads it.

A module has `EXPORTS` or, if they depend on the run or on the file that loads it, `exports_at`.
"""

NAMES = (
    *("assert", "base64", "data", "ip", "json", "library", "math", "md5", "module", "overlay"),
    *("regexp", "sha256", "struct", "template", "toml", "url", "version", "yaml"),
)

"""Digests that are the same on every machine, for identities and seeded orders."""

import hashlib
import json


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def short_digest(*parts: object) -> str:
    """Return a digest that is short enough for people to compare."""
    return digest(*parts)[:12]


def seed_from(*parts: object) -> int:
    """A seed below 2**31, which every provider accepts."""
    return int(digest(*parts)[:8], 16) >> 1

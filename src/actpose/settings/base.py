"""What every group of settings shares."""

import msgspec


class Group(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Declare each setting as `name: Annotated[type, Meta(description=..., ge=..., le=...)] = default`."""

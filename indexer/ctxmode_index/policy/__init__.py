"""The one answer to "may this be read?", for any version of any path, and redaction."""

from ctxmode_index.policy.allow_list import settings_file_for
from ctxmode_index.policy.builtin import CREDENTIALS, reason_by_name
from ctxmode_index.policy.content import ExcludedError
from ctxmode_index.policy.files import read_file
from ctxmode_index.policy.ignore_files import RulesError, names_exist, prefix_of
from ctxmode_index.policy.listing import Listing
from ctxmode_index.policy.policy import ExclusionPolicy, check_name
from ctxmode_index.policy.redaction.scan import UNEXAMINED, redact
from ctxmode_index.policy.redaction.values import (
    REDACTED,
    Suspicion,
    compiled,
    is_credential,
    looks_generated,
    suspicion_of,
)

__all__ = [
    "CREDENTIALS",
    "REDACTED",
    "UNEXAMINED",
    "ExcludedError",
    "ExclusionPolicy",
    "Listing",
    "RulesError",
    "Suspicion",
    "check_name",
    "compiled",
    "is_credential",
    "looks_generated",
    "names_exist",
    "prefix_of",
    "read_file",
    "reason_by_name",
    "redact",
    "settings_file_for",
    "suspicion_of",
]

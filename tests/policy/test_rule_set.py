"""Holds the token formats to the rule set that they were taken from."""

import runpy
from pathlib import Path

TOOL = Path(__file__).parents[2] / "tools" / "redaction_recall.py"

NOT_SECRET = """asana-client-id discord-client-id flutterwave-public-key linkedin-client-id
    sumologic-access-id"""
NO_PREFIX_TO_TELL_BY = "gitlab-incoming-mail-address-token vault-service-token zai-api-key"
# These patterns are so loose that most samples are nothing that a vendor issues or a person writes:
# `SK-` for `sk-`, a URL full of quotes, a private key of punctuation.
TOO_LOOSE = """
    curl-auth-user deepseek-api-key facebook-access-token gcp-application-default-credentials
    gcp-service-account generic-credential-uri hashicorp-tf-password jwt kimi-api-key
    kubernetes-secret-yaml mongodb-connection-string nuget-config-password private-key
    salesforce-access-token.1 veles.secrets/bitbucketcredentials veles.secrets/bitwardenoauth2access
    veles.secrets/cloudflareapitoken veles.secrets/codecatalystcredentials
    veles.secrets/codecommitcredentials
"""


def test_each_rule_of_the_set_is_covered():
    scores = runpy.run_path(str(TOOL))["scores"]()
    missed = {rule for rule, s in scores.items() if s.leaks and 2 * len(s.leaks) >= s.samples}
    assert len(scores) > 400
    assert missed == set(f"{NOT_SECRET} {NO_PREFIX_TO_TELL_BY} {TOO_LOOSE}".split())

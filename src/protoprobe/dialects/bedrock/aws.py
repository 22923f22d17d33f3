"""Signature Version 4, by botocore. It gets its keys from us and no session, so it never looks for any."""

from collections.abc import Callable
from importlib.util import find_spec

from protoprobe.core.errors import UsageError
from protoprobe.dialects.base import Sign, Signing

_SERVICE = "bedrock"
_KEY_ID, _SECRET, _REGION = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"


def require_botocore() -> None:
    if find_spec("botocore") is None:
        raise UsageError("the bedrock dialect needs botocore: pip install 'protoprobe[bedrock]'")


def _signer(variable: Callable[[str], str]) -> Sign:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    auth = SigV4Auth(Credentials(variable(_KEY_ID), variable(_SECRET)), _SERVICE, variable(_REGION))

    def sign(method: str, url: str, headers: dict[str, str], body: bytes) -> dict[str, str]:
        request = AWSRequest(method, url, headers, body)
        auth.add_auth(request)
        return dict(request.headers.items())

    return sign


SIGNING = Signing(
    instead_of="AWS_BEARER_TOKEN_BEDROCK",
    key_env=_KEY_ID,
    signer=_signer,
    optional_headers={"x-amz-security-token": "AWS_SESSION_TOKEN"},
    shown_authorization=f"AWS4-HMAC-SHA256 Credential=${{{_KEY_ID}}}",
    curl_options={
        "--aws-sigv4": f"aws:amz:${{{_REGION}}}:{_SERVICE}",
        "--user": f"${{{_KEY_ID}}}:${{{_SECRET}}}",
    },
)

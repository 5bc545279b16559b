"""Where pygls's defaults would leave a request unanswered, or garble it."""

from typing import Any

from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol

CUSTOM_PREFIX = "backstory/"
_MALFORMED = "$/backstory/malformed"


class Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        method = data.get("method")
        if "jsonrpc" not in data or "id" not in data or not isinstance(method, str):
            return super().structure_message(data)
        if method.startswith(CUSTOM_PREFIX):
            # pygls would turn the parameters into named tuples.
            return JsonRPCRequestMessage(
                id=data["id"], method=method, jsonrpc=data["jsonrpc"], params=data.get("params")
            )
        try:
            return super().structure_message(data)
        except JsonRpcException:
            error = JsonRpcInvalidParams(f"The parameters of {method} are malformed.")
            self._send_response(data["id"], error=error.to_response_error())
            return JsonRPCNotification(method=_MALFORMED, jsonrpc=data["jsonrpc"], params=None)

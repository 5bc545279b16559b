"""Where pygls's defaults would leave a request unanswered, or garble it."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol

CUSTOM_PREFIX = "backstory/"
_REFUSED = "$/backstory/refused"


class Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        method = data.get("method")
        if "jsonrpc" not in data or "id" not in data or not isinstance(method, str):
            return super().structure_message(data)
        if self._shutdown:
            return self._refuse(data, JsonRpcInvalidRequest("The server has been shut down."))
        if self._workspace is None and method not in (types.INITIALIZE, types.SHUTDOWN):
            return self._refuse(data, JsonRpcServerNotInitialized("The server is not initialized."))
        if method.startswith(CUSTOM_PREFIX):
            # pygls would turn the parameters into named tuples.
            return JsonRPCRequestMessage(
                id=data["id"], method=method, jsonrpc=data["jsonrpc"], params=data.get("params")
            )
        try:
            return super().structure_message(data)
        except JsonRpcException:
            return self._refuse(data, JsonRpcInvalidParams(f"The parameters of {method} are malformed."))

    @property
    def was_shut_down(self) -> bool:
        return self._shutdown

    def _refuse(self, request: dict[str, Any], error: JsonRpcException) -> JsonRPCNotification:
        """Answer now, and hand pygls something that it ignores."""
        self._send_response(request["id"], error=error.to_response_error())
        return JsonRPCNotification(method=_REFUSED, jsonrpc=request["jsonrpc"], params=None)

"""Where the viewer listens, and which requests it answers."""

import errno
import ipaddress
import re
import socket

from pybullet_hydro.core.checks import whole_number
from pybullet_hydro.core.errors import InputError

_LAST_PORT, _PORTS_TRIED = 65535, 100
_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")


def listening_socket(host: str, port: int) -> socket.socket:
    """Listen on `port`, or on the next that is free. Port 0 is any free one."""
    if not isinstance(host, str) or not host:
        raise InputError(f'Viewer: host must be an address such as "127.0.0.1", not {host!r:.80}.')
    if whole_number("Viewer: port", port, 0) > _LAST_PORT:
        raise InputError(f"Viewer: port must be at most {_LAST_PORT}, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    ports = range(port, min(port + _PORTS_TRIED, _LAST_PORT + 1))
    for each in ports:
        try:
            return socket.create_server((host, each), family=family)
        except (OSError, TypeError) as error:  # A TypeError is for a name that cannot be encoded.
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise InputError(
                    f"Viewer cannot listen on {host!r:.80}, port {each}: {error}. "
                    'Give an address of this machine, such as "127.0.0.1", and a port above 1023.'
                ) from None
    raise InputError(f"Viewer: ports {ports[0]} to {ports[-1]} are all busy. Give another, or 0 for any.")


class Access:
    """The rules for a server that was asked to listen on `host`, and does so at `address` and `port`."""

    def __init__(self, host: str, address: str, port: int) -> None:
        bound = ipaddress.ip_address(address)
        self._is_local = bound.is_loopback
        self._names = {"localhost", host.lower()}
        if not self._is_local:
            self._names |= {socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}
        name = "localhost" if bound.is_unspecified else host
        self.url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"

    def refusal(self, hosts: list[str], origins: list[str]) -> str | None:
        """Return why a request with these Host and Origin headers is refused, or None if it is not.

        Any site can point a name of its own at this machine, and would then count as the page's origin. So
        only known names pass. Their port is free, since SSH may forward from another.
        """
        found = _HOST_HEADER.fullmatch(hosts[0].lower()) if len(hosts) == 1 else None
        if found is None or not self._is_ours(found[1] or found[2]):
            return f"This viewer answers only at its own address, {self.url}."
        if any(each.lower() not in (f"http://{found[0]}", f"https://{found[0]}") for each in origins):
            return "This viewer does not answer a page from another origin."
        return None

    def _is_ours(self, name: str) -> bool:
        try:
            return ipaddress.ip_address(name).is_loopback or not self._is_local
        except ValueError:
            return name in self._names

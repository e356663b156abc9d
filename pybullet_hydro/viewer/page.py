"""The HTML page: viser's client, with our shaders and a policy that lets it load nothing from elsewhere."""

from pathlib import Path

import viser

# The client is one file, which unpacks its own scripts, workers and WebAssembly.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob:; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'; connect-src data: blob:"
)


def live_page() -> bytes:
    return _with_script((Path(viser.__file__).parent / "client" / "build" / "index.html").read_text("utf-8"))


def live_policy(host: str, *, may_be_framed: bool) -> str:
    """Return the Content-Security-Policy of a page that was asked for with this checked Host header."""
    own = "" if host.startswith("[") else f" ws://{host} wss://{host}"  # A policy cannot name IPv6 addresses.
    return f"{_POLICY} 'self'{own}" + ("" if may_be_framed else "; frame-ancestors 'none'")


def recorded_page(html: str) -> bytes:
    """`html` is viser's client with a recording in it."""
    policy = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    return _with_script(html.replace("<head>", f"<head>{policy}", 1))


def _with_script(html: str) -> bytes:
    script = Path(__file__).with_name("shading.js").read_text("utf-8")
    start, _, end = html.replace("<title>Viser<", "<title>pybullet-hydro<", 1).rpartition("</body>")
    return f"{start}<script>{script}</script></body>{end}".encode()

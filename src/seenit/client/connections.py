"""Connections to a server. httpcore is the engine of httpx, which itself takes as long to import as a diagnosis."""

import os
import ssl
import sys
from urllib.parse import unquote, urlsplit

import httpcore

_MOST_CONNECTIONS, _IDLE_SECONDS = 100, 5


def pool_for(url: str) -> httpcore.ConnectionPool:
    """It takes its proxy and its certificates from the usual variables."""
    return httpcore.ConnectionPool(
        ssl_context=_certificates() if url.startswith("https:") else None,
        proxy=_proxy_for(url),
        max_connections=_MOST_CONNECTIONS,
        keepalive_expiry=_IDLE_SECONDS,
    )


def _certificates() -> ssl.SSLContext:
    import certifi

    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if folder and not file:
        return ssl.create_default_context(capath=folder)
    return ssl.create_default_context(cafile=file or certifi.where())


def _proxy_for(url: str) -> httpcore.Proxy | None:
    # Other systems also keep proxies in settings of their own.
    if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from urllib.request import getproxies, proxy_bypass

    server, proxies = urlsplit(url), getproxies()
    address = proxies.get(server.scheme) or proxies.get("all")
    if not address or proxy_bypass(server.netloc) or proxy_bypass(server.hostname or ""):
        return None
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    login = (unquote(proxy.username), unquote(proxy.password or "")) if proxy.username else None
    return httpcore.Proxy(f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}", auth=login)

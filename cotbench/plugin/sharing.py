"""Lending an object of the xdist controller to its workers, over a socket with a random key."""

import inspect
import secrets
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.managers import BaseManager
from types import SimpleNamespace
from typing import Any


def share(**getters: Callable[[], object]) -> dict[str, Any]:
    """Serve what the getters return until the process ends, and return a ticket for `borrow`."""

    class Lender(BaseManager):
        pass

    for name, getter in getters.items():
        Lender.register(name, callable=partial(_methods, getter))
    key = secrets.token_hex(32)
    # The default address is a socket file in TMPDIR, whose path is limited to about 100 characters.
    server: Any = Lender(("127.0.0.1", 0), authkey=key.encode()).get_server()
    # serve_forever would also reset sys.stdout and exit the process when it ends.
    server.stop_event = threading.Event()
    threading.Thread(target=server.accepter, name="cotbench sharing", daemon=True).start()
    return {"address": server.address, "key": key}


def _methods(getter: Callable[[], object]) -> SimpleNamespace:
    """Expose only the public methods of what the getter returns.

    The manager reads every attribute of what it serves, and a property may load a model.
    """
    lent = getter()
    members = inspect.getmembers_static(lent, inspect.isroutine)
    methods = (name for name, member in members if callable(member) and not name.startswith("_"))
    return SimpleNamespace(**{name: getattr(lent, name) for name in methods})


def borrow(ticket: dict[str, Any], name: str) -> Any:
    """Return a proxy for a shared object. Each thread that calls it gets its own connection."""

    class Borrower(BaseManager):
        pass

    Borrower.register(name)
    manager = Borrower(address=tuple(ticket["address"]), authkey=ticket["key"].encode())
    manager.connect()
    return getattr(manager, name)()

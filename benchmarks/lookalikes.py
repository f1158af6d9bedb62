"""Seeded errors that closely resemble each other, and are each a problem of its own."""

import random

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_PRIME = 127
_NAMES = random.Random(0).sample([one + two + "n" for one in _SYLLABLES for two in _SYLLABLES], 4 * _PRIME)
MOST = _PRIME**2
_ORDER = random.Random(0).sample(range(MOST), MOST)
_JAVA_FRAMES = """\
\tat com.shop.ledger.Ledger.post(Ledger.java:212)
\tat com.shop.orders.OrderService.settle(OrderService.java:88)
\tat com.shop.orders.OrderService.checkout(OrderService.java:41)
\tat com.shop.web.OrderController.submit(OrderController.java:57)
\tat com.shop.web.AuthFilter.doFilter(AuthFilter.java:33)
\tat org.springframework.web.servlet.DispatcherServlet.doDispatch(DispatcherServlet.java:1089)
\tat org.springframework.web.servlet.FrameworkServlet.service(FrameworkServlet.java:885)
\tat org.apache.catalina.core.ApplicationFilterChain.doFilter(ApplicationFilterChain.java:149)
\tat org.apache.tomcat.util.threads.ThreadPoolExecutor.runWorker(ThreadPoolExecutor.java:1191)
\tat java.base/java.lang.Thread.run(Thread.java:840)"""


def _names(number):
    """Four points on a line modulo a prime. Any two errors share at most one, so no template's two slots fit both."""
    slope, start = divmod(_ORDER[number], _PRIME)
    return [_NAMES[at * _PRIME + (start + slope * at) % _PRIME] for at in range(4)]


def one_stack(number):
    """The same exception from the same stack, about other things."""
    account, ledger, rule, region = _names(number)
    return (
        f"java.lang.IllegalStateException: cannot post account {account} to ledger {ledger} because rule {rule} "
        f"is closed in region {region}\n{_JAVA_FRAMES}"
    )


def one_message(number):
    """The same exception and message, from other functions under the same callers."""
    package, unit, caller, function = _names(number)
    frames = [
        ("/usr/lib/python3.11/site-packages/flask/app.py", "wsgi_app", "response = self.full_dispatch_request()"),
        ("/usr/lib/python3.11/site-packages/flask/app.py", "dispatch_request", "return view(**view_args)"),
        ("/app/shop/web.py", "submit", "return checkout(request.json)"),
        ("/app/shop/orders.py", "checkout", "return settle(order)"),
        ("/app/shop/orders.py", "settle", "step.run(order)"),
        (f"/app/shop/{package}/steps.py", f"run_{caller}", f"return load_{function}(order)"),
        (f"/app/shop/{package}/{unit}.py", f"load_{function}", "return order.customer.address"),
    ]
    lines = [
        f'  File "{path}", line {20 + 7 * at}, in {name}\n    {code}' for at, (path, name, code) in enumerate(frames)
    ]
    error = "AttributeError: 'NoneType' object has no attribute 'address'"
    return "\n".join(["Traceback (most recent call last):", *lines, error])


def one_line(number):
    """A log's line, with no stack."""
    table, source, column, target = _names(number)
    return f"ERROR failed to copy table {table} from {source} because column {column} is missing in replica {target}"


SHAPES = {shape.__name__.replace("_", "-"): shape for shape in (one_stack, one_message, one_line)}

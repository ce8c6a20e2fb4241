"""A real `askfacts serve`, in a process of its own."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

COMMAND = [sys.executable, "-m", "askfacts"]

# Two suppliers share a name, and some cells would be markup or formulas if they were not text.
MARKUP = "<img src=x onerror=window.ran=1>"
FORMULA = '=HYPERLINK("x")'
STORE = {
    "suppliers.csv": """\
supplier_id,name,country
1,Harbour Foods,Norway
2,Green Valley,Kenya
3,Alpine Dairy,Austria
4,Alpine Dairy,Switzerland
""",
    "products.csv": f"""\
product_id,name,supplier_id,price
101,Smoked Salmon,1,24.5
102,Pickled Herring,1,7
103,Black Tea,2,4.25
104,Mountain Cheese,3,16
105,Roast Coffee,2,11
106,{MARKUP},4,3
107,"=HYPERLINK(""x"")",4,-2
""",
}


def write_store(folder):
    for name, text in STORE.items():
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in STORE]


@contextmanager
def served(db, *options):
    """Gives the address. The server must then stop cleanly at Ctrl-C."""
    command = [*COMMAND, "serve", "--db", db, "--port", "0", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["address"]
        finally:
            server.send_signal(signal.SIGINT)
            try:
                status = server.wait(60)
            finally:
                server.kill()
        assert status == 0

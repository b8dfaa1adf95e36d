"""Answers 503 as often as its second argument says, and then 200. It notes each answer in $LOG first."""

from __future__ import annotations

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain, repeat

statuses = chain(repeat(503, int(sys.argv[2])), repeat(200))


class Health(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        status = next(statuses)
        with open(os.environ["LOG"], "a") as log:
            print(status, self.path, file=log)
        self.send_response(status)
        self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[1])), Health).serve_forever()

"""Overpass and Nominatim on loopback: box queries over real streets, and replayed failures."""

import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from made_up import sample_elements

BOX = re.compile(r"\((-?[\d.]+),(-?[\d.]+),(-?[\d.]+),(-?[\d.]+)\)")


class OsmServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.requests, self.replays, self.places = [], [], []
        self.latest = "2024-05-06T07:08:09Z"
        self.maps = [
            lambda: sample_elements("Liège", 0.05),
            lambda: sample_elements("Auckland", 0.05),
        ]

    def answer(self, query):
        boxes = [tuple(map(float, box)) for box in BOX.findall(query)]
        exclusions = re.findall(r'\["([\w:]+)"!~"([^"]+)"\]', query)
        for elements in (make() for make in self.maps):
            nodes = {one["id"]: one for one in elements if one["type"] == "node"}
            inside = {
                n
                for n, p in nodes.items()
                for s, w, north, e in boxes
                if s <= p["lat"] <= north and w <= p["lon"] <= e
            }
            ways = [
                way
                for way in elements
                if way["type"] == "way"
                and not inside.isdisjoint(way["nodes"])
                and not any(re.search(rule, way["tags"].get(key, "")) for key, rule in exclusions)
                and not (
                    "[date:" in query and way["tags"].get("start_date", "") > query.split('"')[1]
                )
            ]
            if ways:
                return ways + [nodes[n] for n in {n for way in ways for n in way["nodes"]}]
        return []


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(parse_qs(urlsplit(self.path).query), lambda: self.server.places)

    def do_POST(self):
        fields = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        stamp = {"timestamp_osm_base": self.server.latest}
        self._reply(
            fields, lambda: {"osm3s": stamp, "elements": self.server.answer(fields["data"][0])}
        )

    def _reply(self, fields, content):
        self.server.requests.append(
            {"headers": self.headers, "path": self.path, **{k: v[0] for k, v in fields.items()}}
        )
        if "streetdiff" not in self.headers.get("User-Agent", ""):
            status, body = 406, "Not acceptable"
        else:
            status, body = (
                self.server.replays.pop(0) if self.server.replays else (200, json.dumps(content()))
            )
        packed = gzip.compress(body.encode(), 1)
        self.send_response(status)
        if 300 <= status < 400:
            self.send_header("Location", body)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(packed)))
        self.end_headers()
        self.wfile.write(packed)

    def log_message(self, *_):
        pass

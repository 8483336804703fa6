"""Enough of the Hugging Face Hub, on loopback, to push a model and load it again."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "a" * 40


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.private, self.large_files = {}, {}, {}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def do_PUT(self):
        self.server.large_files[self.path[1:]] = self.body()
        self.reply({})

    def do_POST(self):
        hub, path, body = self.server, urlsplit(self.path).path, self.body()
        if path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization']}/{request['name']}"
            hub.repositories.setdefault(name, {})
            hub.private[name] = bool(request.get("private") or request.get("visibility") == "private")
            self.reply({"url": f"{hub.url}/{name}"})
        elif "/preupload/" in path:
            files = json.loads(body)["files"]
            modes = {file["path"]: "lfs" if file["path"].endswith(".safetensors") else "regular" for file in files}
            self.reply({"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]})
        elif path.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            self.reply({"objects": [o | {"actions": {"upload": {"href": f"{hub.url}/{o['oid']}"}}} for o in objects]})
        elif commit := re.fullmatch("/api/models/(.+)/commit/main", path):
            for entry in (json.loads(line)["value"] for line in body.splitlines()[1:]):
                content = hub.large_files[entry["oid"]] if "oid" in entry else base64.b64decode(entry["content"])
                hub.repositories[commit[1]][entry["path"]] = content
            self.reply({"commitUrl": f"{hub.url}/{commit[1]}/commit/{COMMIT}", "commitOid": COMMIT})
        else:
            self.reply({})

    def do_GET(self):
        name, rest = re.fullmatch("(?:/api/models)?/([^/]+/?[^/]*)(.*)", unquote(urlsplit(self.path).path)).groups()
        files = self.server.repositories.get(name)
        wanted = re.fullmatch("/resolve/[^/]+/(.+)", rest)
        if files is None:
            self.reply({}, 404, **{"X-Error-Code": "RepoNotFound"})
        elif wanted and wanted[1] in files:
            self.reply(files[wanted[1]], ETag=f'"{hashlib.sha256(files[wanted[1]]).hexdigest()}"')
        elif re.fullmatch("/tree/[^/]+", rest):
            self.reply(
                [{"type": "file", "path": path, "size": len(data), "oid": COMMIT} for path, data in files.items()]
            )
        elif not rest or rest.startswith("/revision/"):
            self.reply({"id": name, "sha": COMMIT, "siblings": [{"rfilename": path} for path in files]})
        else:
            self.reply({}, 404, **{"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

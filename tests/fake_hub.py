"""Enough of the Hugging Face Hub, on loopback, to push a model and load it again."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "a" * 40
ROLES = {"Bearer dummy": "write", "Bearer reader": "read"}


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # `repositories` has the main branches, and `others` every other (repository, branch or pull request).
        self.repositories, self.others, self.private, self.large_files, self.commits = {}, {}, {}, {}, {}

    def files_at(self, name, revision):
        if revision == "main":
            return self.repositories[name]
        return self.others.get((name, revision), self.commits.get(revision))

    def commit_of(self, files):
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        self.commits[commit] = dict(files)
        return commit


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
        elif branch := re.fullmatch("/api/models/([^/]+/[^/]+)/branch/(.+)", path):
            hub.others.setdefault(branch.groups(), dict(hub.repositories[branch[1]]))
            self.reply({})
        elif commit := re.fullmatch("/api/models/(.+)/commit/(.+)", path):
            files, links = hub.files_at(*commit.groups()), {}
            if "create_pr=1" in self.path:
                files = hub.others[commit[1], "refs/pr/1"] = dict(files)
                links = {"pullRequestUrl": f"{hub.url}/{commit[1]}/discussions/1"}
            for entry in (json.loads(line)["value"] for line in body.splitlines()[1:]):
                content = hub.large_files[entry["oid"]] if "oid" in entry else base64.b64decode(entry["content"])
                files[entry["path"]] = content
            self.reply({"commitUrl": f"{hub.url}/{commit[1]}/commit/{COMMIT}", "commitOid": COMMIT, **links})
        else:
            self.reply({})

    def do_GET(self):
        hub, role = self.server, ROLES.get(self.headers.get("Authorization"))
        if self.path == "/api/whoami-v2":
            return self.reply({"name": "me", "auth": {"accessToken": {"role": role}}}, 200 if role else 401)
        parts = "(?:/api/models)?/([^/]+/?[^/]*)(?:/(resolve|tree|revision)/([^/]+)/?)?(.*)"
        name, action, revision, path = re.fullmatch(parts, urlsplit(self.path).path).groups()
        if name not in hub.repositories or (hub.private[name] and not role):
            return self.reply({}, 404, **{"X-Error-Code": "RepoNotFound"})
        if (files := hub.files_at(name, unquote(revision or "main"))) is None:
            return self.reply({}, 404, **{"X-Error-Code": "RevisionNotFound"})
        commit = {"X-Repo-Commit": hub.commit_of(files)}
        if action == "resolve" and path in files:
            self.reply(files[path], ETag=f'"{hashlib.sha256(files[path]).hexdigest()}"', **commit)
        elif path:
            self.reply({}, 404, **{"X-Error-Code": "EntryNotFound"}, **commit)
        elif action == "tree":
            self.reply([{"type": "file", "path": at, "size": len(data), "oid": COMMIT} for at, data in files.items()])
        else:
            self.reply({"id": name, "sha": hub.commit_of(files), "siblings": [{"rfilename": at} for at in files]})

    do_HEAD = do_GET

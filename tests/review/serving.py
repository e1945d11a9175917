"""A review that runs in the test's own process, and whose requests can be held up or made to fail."""

import logging
import threading
from contextlib import contextmanager

import numpy as np
import pandas as pd
from flask import abort, request
from werkzeug.serving import make_server

from featurex.parallel import Workers
from featurex.review.server import create_app
from featurex.review.session import ReviewSession
from featurex.workspace.opening import Workspace


class Review:
    def __init__(self, study, kind=ReviewSession):
        self._kind = kind
        self.study, self.port, self._server, self._edits = study, 0, None, 0
        self.finished = threading.Event()
        self.gates = {endpoint: threading.Event() for endpoint in ("save", "face", "picture")}
        self.asked = set()  # the keys of the faces that requests have named
        self.failing = None  # "before" a save is made, or "after"
        self.release()
        self.begin()

    def begin(self):
        """As a new `featurex review` does."""
        self.session = self._kind(Workspace(self.study.path, Workers()))
        self.app = create_app(self.session, "token", self.finished.set)
        self.app.before_request(self._before)
        self.app.after_request(self._after)
        self.keys = {face["id"]: face["key"] for face in self.session.overview()["faces"]}
        self.ids = list(self.keys)

    def serve(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", self.port, self.app, threaded=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return f"http://127.0.0.1:{self.port}/?token=token"

    def stop(self):
        self.release()
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    def hold(self, endpoint):
        self.gates[endpoint].clear()

    @contextmanager
    def passing(self, endpoint):
        """Lets new requests overtake those that are held, which follow at the end."""
        held, self.gates[endpoint] = self.gates[endpoint], threading.Event()
        self.release()
        yield
        held.set()

    def release(self):
        for gate in self.gates.values():
            gate.set()

    def face(self, id):
        return self.session.face(self.keys[id])

    def points(self, id):
        return np.array(self.face(id)["points"])

    def having(self, mark):
        return [id for id in self.ids if self.face(id)[mark]]

    def post(self, id, body, path=""):
        return self.app.test_client().post(f"/faces/{self.keys[id]}{path}?token=token", json=body)

    def edit(self, id, expected=(), **change):
        self._edits += 1
        return self.post(
            id, {"sender": "test", "number": self._edits, "change": change, "expected": dict(expected)}
        )

    def roster(self):
        """photos.csv, after the next command."""
        self.study.update()
        return pd.read_csv(self.study.path / "photos.csv", index_col="id", keep_default_na=False)

    def _before(self):
        self.asked.add((request.view_args or {}).get("key"))
        if request.endpoint in self.gates:
            self.gates[request.endpoint].wait(60)
        if (request.endpoint, self.failing) == ("save", "before"):
            abort(500)

    def _after(self, response):
        if (request.endpoint, self.failing) == ("save", "after"):
            response.status_code = 502
        return response

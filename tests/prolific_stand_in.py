"""A stand-in for Prolific on loopback. Its requests and replies must fit Prolific's OpenAPI file.

Like Prolific, it pays a batch of bonuses again each time that it is asked to.
"""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import jsonschema
import yaml

TOKEN = "not-a-real-token-4711"


class RefusedError(Exception):
    pass


@cache
def specification(data):
    # A filter fits both its plain and its detailed schema, so the file's oneOf can never be met.
    text = (data / "prolific/openapi.yml").read_text().replace("oneOf:", "anyOf:")
    return yaml.load(text, yaml.CSafeLoader)


class StandIn:
    def __init__(self, spec):
        self.spec, self.violations, self.calls = spec, [], []
        self.studies, self.submissions, self.batches = {}, {}, {}
        self.fee, self.has_screen_outs, self.page_size = 1 / 3, True, 20
        self.faults = lambda method, path: None
        """A status to refuse a call with, or "timeout" or "500 after" once it has had effect."""
        self.is_slow, self.unprocessed = False, []
        self._ids = (f"{number:024x}" for number in count(0xABC))

    def enter(self, participant, study=None):
        """A participant takes a place. Returns the query of their link."""
        id, study = next(self._ids), study or [*self.studies][-1]
        assert self.studies[study]["status"] == "ACTIVE"
        self.submissions[id] = {
            "id": id, "participant": participant, "study_id": study, "status": "ACTIVE",
            "started_at": "2027-01-01T00:00:00Z", "bonus_payments": [], "return_requested": None,
        }  # fmt: skip
        link = urlsplit(self.studies[study]["external_study_url"]).query
        values = {"PROLIFIC_PID": participant, "STUDY_ID": study, "SESSION_ID": id}
        return re.sub(r"\{\{%(\w+)%\}\}", lambda found: values[found[1]], link)

    def latest(self, participant):
        return [each for each in self.submissions.values() if each["participant"] == participant][
            -1
        ]

    def submit(self, participant, code):
        submission = self.latest(participant)
        codes = self.studies[submission["study_id"]]["completion_codes"]
        [[action]] = [each["actions"] for each in codes if each["code"] == code]
        is_screened = action["action"] == "FIXED_SCREEN_OUT_PAYMENT"
        submission["status"] = "SCREENED OUT" if is_screened else "AWAITING REVIEW"
        if action["action"] == "REQUEST_RETURN":
            submission["return_requested"] = "2027-01-01T00:10:00Z"

    def received(self):
        """Each participant's cents, once those who await review have been approved by default."""
        totals = {}
        for each in self.submissions.values():
            study, status = self.studies[each["study_id"]], each["status"]
            cents = study["reward"] if status in ("APPROVED", "AWAITING REVIEW") else 0
            if status == "SCREENED OUT":
                cents = study["completion_codes"][1]["actions"][0]["fixed_screen_out_reward"]
            who = each["participant"]
            totals[who] = totals.get(who, 0) + cents + sum(each["bonus_payments"])
        return totals

    def process(self):
        while self.unprocessed:
            for id, cents in self.batches[self.unprocessed.pop()]:
                self.submissions[id]["bonus_payments"].append(cents)

    def answer(self, method, path, query, body):
        route = re.sub(r"^(studies|bulk-bonus-payments)/[^/]+/", r"\1/{id}/", path)
        if method == "GET":
            route = re.sub(r"^submissions/[^/]+/", "submissions/{id}/", route)
        operation = self.spec["paths"][f"/api/v1/{route}"][method.lower()]
        parameters = {e["name"]: e for e in operation["parameters"] if e["in"] == "query"}
        assert {name for name, e in parameters.items() if e["required"]} <= query.keys()
        for name, value in query.items():
            self._validate(int(value) if name.startswith("page") else value, parameters[name])
        if body is not None:
            content = operation["requestBody"]["content"]["application/json"]
            self._validate(body, content, unevaluatedProperties=False)
        reply = self._reply(f"{method} {route}", path.split("/")[1], query, body)
        [status] = [code for code in operation["responses"] if str(code).startswith("2")]
        self._validate(reply, operation["responses"][status]["content"]["application/json"])
        return int(status), reply

    def _validate(self, value, part, **more):
        schema = part["schema"] | {"components": self.spec["components"]} | more
        jsonschema.Draft202012Validator(schema).validate(value)

    def _reply(self, call, id, query, body):
        table = self.studies if "studies/{id}" in call else self.submissions
        if "s/{id}" in call and "bulk" not in call and id not in table:
            raise RefusedError(404, "Not found.")
        match call:
            case "GET users/me/":
                return {"id": "me", "email": "me@example.org"}
            case "GET filters/":
                choices = {"0": "United Kingdom", "1": "United States", "2": "Ireland"}
                return {
                    "results": [{"filter_id": "current-country-of-residence", "choices": choices}]
                }
            case "POST study-cost-calculator/":
                rewards = body["reward"] * body["total_available_places"]
                return {"total_cost": round(rewards * (1 + self.fee))}
            case "POST studies/":
                if "FIXED_SCREEN_OUT" in json.dumps(body) and not self.has_screen_outs:
                    raise RefusedError(400, "This action is not available in your workspace.")
                id = next(self._ids)
                return self.studies.setdefault(id, body | {"id": id, "status": "UNPUBLISHED"})
            case "GET studies/{id}/" | "GET submissions/{id}/":
                return table[id]
            case "PATCH studies/{id}/":
                if table[id]["status"] != "UNPUBLISHED":
                    assert body.keys() <= {"total_available_places", "completion_codes"}
                table[id] |= body
                return table[id]
            case "POST studies/{id}/transition/":
                before = {"PUBLISH": "UNPUBLISHED", "PAUSE": "ACTIVE", "START": "PAUSED"}
                if table[id]["status"] != before[body["action"]]:
                    raise RefusedError(400, "The study is in another state.")
                table[id]["status"] = "PAUSED" if body["action"] == "PAUSE" else "ACTIVE"
                return table[id]
            case "GET submissions/":
                return self._page(query["study"], int(query["page"]))
            case "POST submissions/bulk-approve/":
                for each in map(table.get, body["submission_ids"]):
                    assert each["status"] in ("AWAITING REVIEW", "APPROVED")
                    each["status"] = "APPROVED"
                return "Started."
            case "POST submissions/bonus-payments/":
                lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
                assert all(table[id]["study_id"] == body["study_id"] for id, _ in lines)
                self.batches[id := next(self._ids)] = [(s, int(Decimal(n) * 100)) for s, n in lines]
                amount = sum(cents for _, cents in self.batches[id])
                return {"id": id, "amount": amount, "total_amount": amount * (1 + self.fee)}
            case "POST bulk-bonus-payments/{id}/pay/":
                self.unprocessed.append(id)
                if not self.is_slow:
                    self.process()
                return "Started."

    def _page(self, study, number):
        rows = [
            {name: each[name] for name in ("id", "status", "started_at", "return_requested")}
            | {"participant_id": each["participant"], "has_siblings": False}
            for each in self.submissions.values()
            if each["study_id"] == study
        ]
        end = number * self.page_size
        if number > 1 and end - self.page_size >= len(rows):
            raise RefusedError(404, "Invalid page.")
        following = {"href": f"?page={number + 1}" if end < len(rows) else None}
        return {"results": rows[end - self.page_size : end], "_links": {"next": following}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def _handle(self):
        prolific, url = self.server.stand_in, urlsplit(self.path)
        path, sent = url.path.removeprefix("/api/v1/"), self.headers["Authorization"]
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        prolific.calls.append((self.command, path))
        fault = prolific.faults(self.command, path)
        try:
            if sent != f"Token {TOKEN}" or isinstance(fault, int):
                raise RefusedError(fault or 401, f"Refused, for {sent}.")
            status, reply = prolific.answer(self.command, path, dict(parse_qsl(url.query)), body)
            if fault == "500 after":
                raise RefusedError(500, "Something went wrong.")
        except RefusedError as refusal:
            status, detail = refusal.args
            reply = {"error": {"status": status, "error_code": 1, "title": "No", "detail": detail}}
        except Exception as error:
            prolific.violations.append((self.command, path, repr(error)))
            status, reply = 422, {}
        while fault == "timeout" and self.connection.recv(1):
            time.sleep(0.01)  # Until the client has given up.
        with suppress(OSError):
            content = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _handle  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def standing_in(data, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.stand_in, server.handle_error = StandIn(specification(data)), lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("PROLIFIC_API_URL", f"http://127.0.0.1:{server.server_port}/api/v1/")
        monkeypatch.setenv("PROLIFIC_TOKEN", TOKEN)
        monkeypatch.setattr("ibc_build.platforms.prolific_api.FIRST_PAUSE_SECONDS", 0)
        try:
            yield server.stand_in
        finally:
            server.shutdown()
    assert not server.stand_in.violations

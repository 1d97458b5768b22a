"""These run against the real program, which CAVEAT names."""

import asyncio
import dataclasses
import datetime
import decimal
import functools
import inspect
import json
import os
import pty
import re
import signal
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from caveat import Gate, GateError, Held, Refused

CAVEAT = os.environ["CAVEAT"]
TOKEN = "a-token-for-these-tests"
HARMLESS = {"runtime": "shell", "command": "ls"}


class EitherTransport:
    """What must hold however the gate is reached."""

    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, {"HOME": str(self.home)}, clear=True))
        self.gate = self.enterContext(self.open())
        self.ran = []

        @self.gate.guard(tool="stripe.refunds.create")
        def refund(charge, amount=500):
            self.ran.append((charge, amount))

        self.refund = refund

    def approve(self, approval):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"y\n")
        subprocess.run([CAVEAT, "approve", approval], stdin=terminal, check=True, capture_output=True)
        os.close(keyboard)
        os.close(terminal)

    def held(self, function, *args, **kwargs):
        with self.assertRaises(Held) as caught:
            function(*args, **kwargs)
        return caught.exception

    def outcomes(self):
        log = subprocess.run([CAVEAT, "log", "--json"], check=True, capture_output=True).stdout
        return [r["body"]["outcome"] for r in map(json.loads, log.splitlines()) if r["kind"] == "closure"]

    def test_an_approved_call_runs_once(self):
        held = self.held(self.refund, "ch_1")
        self.assertIn("caveat approve " + held.approval, str(held))
        self.approve(held.approval)
        self.held(self.refund, "ch_1", 501)
        self.assertEqual(self.ran, [])
        self.refund(amount=500, charge="ch_1")
        self.held(self.refund, "ch_1")
        self.assertEqual(self.ran, [("ch_1", 500)])
        self.assertEqual(self.outcomes(), ["succeeded"])

    def test_async_tools_stay_async(self):
        @self.gate.guard
        async def get_weather(city: str) -> str:
            """Says how the weather is."""
            return f"sunny in {city}"

        @self.gate.guard
        async def send_email(to, body):
            self.ran.append(to)

        async def many():
            return await asyncio.gather(*(get_weather(str(n)) for n in range(20)))

        self.assertTrue(inspect.iscoroutinefunction(get_weather))
        self.assertEqual(list(inspect.signature(get_weather).parameters), ["city"])
        self.assertEqual(asyncio.run(many()), [f"sunny in {n}" for n in range(20)])
        self.held(asyncio.run, send_email("a@example.com", "hi"))
        self.assertEqual(self.ran, [])

    def test_failures_and_interruptions_are_closed_as_such(self):
        @self.gate.guard
        def get_nothing(error):
            raise {"value": ValueError, "interrupt": KeyboardInterrupt}[error]

        self.assertRaises(ValueError, get_nothing, "value")
        self.assertRaises(KeyboardInterrupt, get_nothing, "interrupt")
        self.assertEqual(self.outcomes(), ["failed", "partial"])

    def test_a_blocked_call_is_refused_and_not_held(self):
        with self.assertRaises(Refused) as caught:
            self.gate.run({"runtime": "shell", "command": "caveat approve 1"}, self.fail)
        self.assertNotIsInstance(caught.exception, Held)

    def test_different_arguments_never_share_an_approval(self):
        @dataclasses.dataclass
        class Money:
            cents: int

        values = [2**53, 2**53 + 1, decimal.Decimal("0.1"), decimal.Decimal("0.2"), Money(1), Money(2), {1}, {2}]
        values += [b"\xff", b"\xfe", datetime.date(2027, 1, 1), datetime.date(2027, 1, 2), Path("a"), Path("b")]
        self.assertEqual(len({self.held(self.refund, "ch_1", value).approval for value in values}), len(values))
        self.assertRaises(TypeError, self.refund, "ch_1", object())
        self.assertRaises(ValueError, self.refund, "ch_1", float("nan"))
        self.assertEqual(self.ran, [])

    def test_context_can_be_left_out_and_any_output_is_returned(self):
        class Tools:
            @self.gate.guard(ignore=["context"])
            def get_thing(self, context, **options):
                return {(1, 2): context}

        context = object()
        self.assertEqual(Tools().get_thing(context, colour="red"), {(1, 2): context})
        self.assertEqual(self.outcomes(), ["succeeded"])

    def test_threads_and_forks_get_their_own_answers(self):
        def decisions(_=None):
            commands = ["ls", "terraform destroy"] * 20
            return [self.gate.check({"runtime": "shell", "command": c})["decision"] for c in commands]

        if (child := os.fork()) == 0:
            os._exit(decisions() != ["allow", "ask"] * 20)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(decisions, range(4))), [["allow", "ask"] * 20] * 4)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_only_a_methods_own_object_is_left_out(self):
        @self.gate.guard(tool="stripe.refunds.create")
        def refund(cls, **more): ...

        calls = [{"cls": 1}, {"cls": 2}, {"cls": 2, "self": 1}]
        approvals = {self.held(functools.partial(refund, **call)).approval for call in calls}
        self.assertEqual(len(approvals), len(calls))

    def test_arguments_that_change_meanwhile_do_not_run(self):
        class Lookup:
            async def __call__(_, options):
                self.fail()

        async def race():
            options = {"city": "Oslo"}
            call = asyncio.create_task(self.gate.guard(Lookup(), tool="get_weather")(options))
            await asyncio.sleep(0)
            options["city"] = "Rome"
            await call

        self.assertRaisesRegex(GateError, "changed", asyncio.run, race())
        self.assertEqual(self.outcomes(), ["never_ran"])


class ServerTest(EitherTransport, unittest.TestCase):
    def open(self, address="127.0.0.1:0"):
        command, environment = [CAVEAT, "serve", "--listen", address], {**os.environ, "CAVEAT_CHECK_TOKEN": TOKEN}
        self.server = self.enterContext(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True))
        self.addCleanup(self.server.kill)
        self.url = next(found[0] for line in self.server.stdout if (found := re.search(r"http://[\d.:]+", line)))
        return Gate(url=self.url, token=TOKEN, timeout=20)

    def test_a_wrong_token_lets_nothing_run(self):
        with Gate(url=self.url, token="wrong") as gate:
            self.assertRaisesRegex(GateError, "401", gate.run, HARMLESS, self.fail)

    def test_nothing_runs_until_a_server_is_back(self):
        self.gate.check(HARMLESS)
        self.server.kill()
        self.server.wait()
        self.assertRaises(GateError, self.gate.run, HARMLESS, self.fail)
        self.open(self.url.removeprefix("http://"))
        self.assertEqual(self.gate.run(HARMLESS, lambda: "ran"), "ran")


class ChildTest(EitherTransport, unittest.TestCase):
    def open(self):
        return Gate(binary=CAVEAT, timeout=20)

    def stand_in(self, script):
        path = self.home / "stand-in"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return self.enterContext(Gate(binary=path, timeout=0.3))

    def test_a_gate_that_has_died_raises(self):
        gate = self.stand_in(f'echo $$ > "$HOME/pid"; exec "{CAVEAT}" "$@"')
        gate._transport._socket.settimeout(20)
        self.assertEqual(gate.run(HARMLESS, lambda: "ran"), "ran")
        os.kill(int((self.home / "pid").read_text()), signal.SIGKILL)
        for _ in range(2):
            self.assertRaises(GateError, gate.run, HARMLESS, self.fail)

    def test_a_late_or_empty_answer_lets_nothing_run(self):
        late = 'read _; /bin/sleep 0.4; echo \'{"decision":"allow"}\'; read _'
        for script in [late, "while read _; do echo {}; done", "while read _; do echo null; done", "echo nonsense"]:
            gate = self.stand_in(script)
            for _ in range(2):
                self.assertRaises(GateError, gate.run, HARMLESS, self.fail)

    def test_a_missing_program_is_named(self):
        self.assertRaisesRegex(GateError, "put it on PATH", Gate)

"""Drives headless Chromium on local files, through its DevTools pipe and with no network."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium") or ""
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
COMPLAINTS = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")


class Browser:
    """One tab."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # or it will not start
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *FLAGS,
             *as_root, f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread = b""
        self.sent = 0
        self.events: list[dict[str, Any]] = []
        self.tab: dict[str, str] = {}
        target = self.send("Target.createTarget", url="about:blank")
        self.tab = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def close(self) -> None:
        self.process.communicate()  # it quits when its commands end
        self.profile.cleanup()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout is not None
        while b"\0" not in self.unread:
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method: str, **params: Any) -> Any:
        assert self.process.stdin is not None
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": params} | self.tab
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.sent:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def seen(self, *methods: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] in methods]

    def complaints(self) -> list[Any]:
        """All that reached the console since the page was opened."""
        return self.seen(*COMPLAINTS)

    def requests(self) -> list[str]:
        addresses = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        return [address for address in addresses if not address.startswith("data:")]

    def resize(self, width: int, height: int) -> None:
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def next_frame(self, expression: str) -> Any:
        """The expression's value once the page has been drawn again."""
        return self.value(f"new Promise(requestAnimationFrame).then(() => {expression})")

    def open(self, path: Path, width: int = 1280, height: int = 720) -> None:
        self.resize(width, height)
        self.events.clear()
        self.send("Page.navigate", url=path.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, expression: str) -> Any:
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector: str, expression: str = "node.textContent") -> Any:
        """The expression's value for each `node` that matches."""
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{nodes}.map((node) => {expression})")

    def set(self, selector: str, value: object) -> None:
        """Moves a slider, or chooses from a list."""
        moved = self.each(selector, f"""(node.value = {json.dumps(value)}, ["input", "change"].map(
            (kind) => node.dispatchEvent(new Event(kind, {{bubbles: true}}))))""")
        assert moved, f"nothing matches {selector}"

    def click(self, selector: str) -> None:
        assert self.each(selector, "node.click()"), f"nothing matches {selector}"

    def screenshot(self, selector: str) -> bytes:
        """A PNG of the part of the page that holds all the matching elements."""
        boxes = self.each(selector, "node.getBoundingClientRect().toJSON()")
        top = max(min(box["top"] for box in boxes) - 12, 0)
        clip = {"x": 0, "y": top, "width": self.value("innerWidth"), "scale": 1,
                "height": max(box["bottom"] for box in boxes) + 12 - top}
        answer = self.send("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        return base64.b64decode(answer["data"])

"""Drives headless Chromium through its debugging pipe, with real mouse and key events."""

import base64
import fcntl
import json
import os
import select
import subprocess
import time
from pathlib import Path
from typing import Any

KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]


class Browser:
    """One tab. `requests` lists what the page asked for, and `errors` what it threw or logged."""

    def __init__(self, profile_folder: Path | str, width: int = 1400, height: int = 900) -> None:
        commands, self.to_browser = os.pipe()
        self.from_browser, replies = os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (commands, replies)]
        # Chromium will not start as root with its sandbox.
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "-", "chromium", *flags,
             f"--user-data-dir={profile_folder}"],
            pass_fds=ends, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for end in commands, replies, *ends:
            os.close(end)
        self.pending, self.calls = b"", 0
        self.session: dict[str, str] = {}
        self.requests: list[str] = []
        self.errors: list[Any] = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def close(self) -> None:
        os.close(self.to_browser)
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        os.close(self.from_browser)

    def receive(self) -> Any:
        while b"\0" not in self.pending:
            ready = select.select([self.from_browser], [], [], 120)[0]
            more = os.read(self.from_browser, 1 << 20) if ready else b""
            if not more:
                raise RuntimeError("Chromium ended or does not answer")
            self.pending += more
        message, _, self.pending = self.pending.partition(b"\0")
        return json.loads(message)

    def call(self, method: str, **params: Any) -> Any:
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        os.write(self.to_browser, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            if reply.get("method") == "Network.requestWillBeSent":
                self.requests.append(reply["params"]["request"]["url"])
            elif reply.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
                self.errors.append(reply["params"])
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def evaluate(self, code: str) -> Any:
        result = self.call("Runtime.evaluate", expression=code, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in result:
            raise RuntimeError(result["exceptionDetails"])
        return result["result"].get("value")

    def open(self, path: Path) -> None:
        self.requests, self.errors = [], []
        self.call("Page.navigate", url=path.as_uri())
        while self.evaluate("document.readyState") != "complete":
            time.sleep(0.01)
        self.requests = [url for url in self.requests if url not in (path.as_uri(), "data:,")]

    def texts(self, selector: str) -> Any:
        """The text of each visible match."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter((e) => e.getClientRects().length).map((e) => e.textContent)")

    def place(self, selector: str, text: str = "") -> Any:
        """The rectangle of the first visible match that holds `text`."""
        return self.evaluate(f"""{{
            const found = [...document.querySelectorAll({json.dumps(selector)})].find(
                (e) => e.getClientRects().length && e.textContent.includes({json.dumps(text)}));
            found.scrollIntoView({{ block: "nearest" }});
            found.getBoundingClientRect().toJSON(); }}""")

    def mouse(self, kind: str, x: float, y: float, held: bool = False) -> None:
        pressed = {"button": "left", "clickCount": 1} if held or kind != "mouseMoved" else {}
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **pressed)

    def click_at(self, x: float, y: float) -> None:
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self.mouse(kind, x, y)

    def click(self, selector: str, text: str = "") -> None:
        box = self.place(selector, text)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        self.mouse("mousePressed", *start)
        self.mouse("mouseMoved", *end, held=True)
        self.mouse("mouseReleased", *end)

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            code = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **code)
            self.call("Input.dispatchKeyEvent", type="keyUp", **code)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

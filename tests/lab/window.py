"""Drives the real window on a display of its own. Its title names the step, with … while busy."""

import contextlib
import itertools
import os
import subprocess
import time
from pathlib import Path

PASTE_BOX, FIRST_ENVIRONMENT, MAIN_BUTTON = (600, 108), (600, 252), (850, 494)
BACK_BUTTON = (270, 494)
# On the page of an environment that has a script to run.
TERMINAL_TILE, FOLDER_TILE, DELETE_TILE = (550, 266), (550, 324), (770, 324)


class Window:
    def __init__(self, display, program):
        self.program = program
        self.variables = {"DISPLAY": display, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.id, self.count = None, 0

    def run(self, *command):
        return subprocess.run(
            command, env=self.variables, capture_output=True, text=True
        ).stdout.strip()

    def wait_for(self, *steps, seconds=300):
        """Returns the one of them that is reached. The step None is the message box."""
        wanted = {f"cudafit – {step}" if step else "cudafit": step for step in steps}
        deadline, titles = time.monotonic() + seconds, {}
        while time.monotonic() < deadline:
            found = self.run("xdotool", "search", "--onlyvisible", "--class", "cudafit").split()
            titles = {self.run("xdotool", "getwindowname", number): number for number in found}
            for title in wanted.keys() & titles.keys():
                self.id = titles[title]
                time.sleep(0.7)
                return wanted[title]
            time.sleep(0.1)
        raise AssertionError(f"the window never reached {steps}: {list(titles)}")

    def finish(self, story, seconds=300):
        """Where the mirror lacks the recommended release, Download asks once about the one it has."""
        if self.wait_for("Download", "Check", seconds=seconds) == "Download":
            self.advance("Download", story)
            self.wait_for("Check", seconds=seconds)
        assert self.count <= 4, f"{story} took {self.count} clicks"
        self.picture(f"{story}-end")

    def until(self, holds):
        for _ in range(300):
            if holds():
                return
            time.sleep(0.1)
        raise AssertionError("it never came to pass")

    def press(self, *keys):
        self.run("xdotool", "windowfocus", "--sync", self.id)
        self.run("xdotool", "key", *keys)

    def click(self, x, y):
        """In points from the window's corner."""
        self.run(
            "xdotool",
            "mousemove",
            "--window",
            self.id,
            str(x),
            str(y),
            "sleep",
            "0.3",
            "click",
            "1",
        )
        time.sleep(0.5)

    def advance(self, step, story, by_mouse=False):
        """Waits for a step, takes its picture, and presses the main button."""
        self.wait_for(step)
        self.count += 1
        self.picture(f"{story}-{self.count}-{step}")
        self.click(*MAIN_BUTTON) if by_mouse else self.press("Return")
        time.sleep(0.5)

    def enters(self, text):
        """Typing stands in for a paste or a drop, which Xvfb has no other program for."""
        self.wait_for("Home")
        self.types(PASTE_BOX, text)
        time.sleep(1)

    def types(self, place, text, last_key="Return"):
        self.click(*place)
        self.run("xdotool", "windowfocus", "--sync", self.id)
        # xdotool lends a key to each Chinese character, and the window has to hear of that first.
        for is_ascii, part in itertools.groupby(str(text), str.isascii):
            self.run(
                "xdotool", "type", "--delay", "12" if is_ascii else "2000", "--", "".join(part)
            )
        self.press(last_key)

    def visits_the_first(self):
        self.wait_for("Home")
        self.picture("home")
        self.click(*FIRST_ENVIRONMENT)
        self.count += 1
        self.wait_for("Environment", seconds=30)

    def creates(self, story, project=None, seconds=90):
        """Story 8 or, with a project's folder, story 7."""
        if project:
            self.enters(project)
        else:
            self.advance("Home", story, by_mouse=True)
        for step in ("New environment", "Plan"):
            self.advance(step, story, by_mouse=True)
        self.finish(story, seconds=seconds)

    def runs(self, story, sign):
        """From the result. The script leaves a file as its sign."""
        self.advance("Check", story, by_mouse=True)
        self.until(sign.exists)
        self.wait_for("Your program")
        assert self.count <= 4, f"{story} took {self.count} clicks"

    def types_into(self, program, text):
        """Into another program's window, once that has opened."""
        search = ("xdotool", "search", "--onlyvisible", "--class", program)
        self.until(lambda: self.run(*search))
        time.sleep(2)
        self.id = self.run(*search).split()[0]
        self.click(200, 100)
        self.run("xdotool", "windowfocus", "--sync", self.id, "type", "--delay", "40", text)
        self.press("Return")
        time.sleep(5)
        self.picture(program)

    def picture(self, name):
        """Kept only where CUDAFIT_PICTURES names a folder. Returns the number of its colours."""
        folder = os.environ.get("CUDAFIT_PICTURES")
        if folder:
            self.run("import", "-window", self.id, str(Path(folder) / f"{name}.png"))
        return int(self.run("import", "-window", self.id, "-format", "%k", "info:"))


@contextlib.contextmanager
def display():
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    # Otherwise it resets whenever xdotool leaves, and drops a program that is just connecting.
    screen.append("-noreset")
    with subprocess.Popen(
        screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


@contextlib.contextmanager
def opened(command, variables):
    with (
        display() as name,
        subprocess.Popen(command, env={**variables, "DISPLAY": name}) as program,
    ):
        try:
            yield Window(name, program)
        finally:
            program.terminate()

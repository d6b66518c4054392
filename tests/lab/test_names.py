"""Names with Chinese, spaces, quotes, %, ; and & in the user's folder, the environment and the store."""

import json
import subprocess

from bench import LAB, statuses
from broken import BrokenMachine
from tiny import SET, Tiny, state

# Each shell would expand one of these, if it took the name for code.
WINDOWS_NAME = "张 三 'q' ’ 100% %OS% $HOME `x` (a^b) & c"
NAME = f'{WINDOWS_NAME} "d"'
SHOW = (
    "import ctypes, json, os; ctypes.CDLL('libcublas.so.11'); print(json.dumps(dict(os.environ)))"
)


class OnLinux(Tiny):
    def setUp(self):
        super().setUp()
        self.user = self.scratch / f"user {NAME};"
        self.folder = self.venv(self.user / f"env {NAME};")
        self.variables["HOME"] = self.bare["HOME"] = str(self.user)
        del self.variables["CUDAFIT_HOME"]

    def fix(self, *words):
        return self.cudafit("fix", "--python", self.folder, "--yes", *words)

    def output(self, *command):
        done = subprocess.run(
            command,
            env=self.variables,
            cwd=self.scratch,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def test_the_wiring_and_its_undo(self):
        before = state(self.folder)
        chosen = self.user / f"store {NAME};"
        for store, words in (
            (self.user / ".local/share/cudafit/sets", ()),
            (chosen, ("--store", chosen)),
        ):
            with self.subTest(store.name):
                self.assertEqual(statuses(self.fix(*words))["load"], "passed")
                self.assert_loads(self.folder, store)
                flags = self.python(
                    self.folder, "import os, tensorflow; print(os.environ['XLA_FLAGS'])"
                )
                self.assertEqual(flags, xla_flag(store / SET) + "\n")
                self.assertEqual(self.cudafit("undo", "--yes")["status"], 0)
                self.assertEqual(state(self.folder, store), [*before, None])

    def test_env_in_sh_and_powershell_and_run(self):
        store = self.scratch / f"store {NAME}"
        self.fix("--store", store)
        self.variables |= {
            "XLA_FLAGS": "--own",
            "PYTHON": str(self.folder / "bin/python"),
            "SHOW": SHOW,
        }
        self.variables |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        self.variables["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
        for shell in ("sh", "powershell"):
            self.variables[shell] = self.output(
                *self.command(), "env", SET, "--shell", shell
            ).stdout
        powershell = [LAB / "powershell/bin/pwsh", "-NoProfile", "-NonInteractive", "-Command"]
        for name, command in {
            "sh": ["sh", "-c", 'eval "$sh"; "$PYTHON" -c "$SHOW"'],
            "powershell": [
                *powershell,
                "Invoke-Expression $env:powershell; & $env:PYTHON -c $env:SHOW",
            ],
            "run": [*self.command(), "run", SET, "--", self.variables["PYTHON"], "-c", SHOW],
        }.items():
            with self.subTest(name):
                seen = json.loads(self.output(*command).stdout)
                self.assertEqual(
                    (seen["CUDA_HOME"], seen["XLA_FLAGS"]),
                    (str(store / SET), f"{xla_flag(store / SET)} --own"),
                )
                self.assertEqual(seen["PATH"].split(":")[0], str(store / SET / "bin"))
                self.assertTrue(seen["PATH"].endswith(":/usr/bin:/bin"), seen["PATH"])

    def test_a_store_that_a_search_path_cannot_name(self):
        before, store = state(self.folder), self.scratch / "a:b"
        error = self.fix("--store", store)["error"]
        self.assertEqual(error["kind"], "unusable-folder-name")
        self.assertIn(str(store), error["message"])
        self.assertEqual(state(self.folder, store), [*before, None])
        # The wiring needs no search path, but LD_LIBRARY_PATH is split at a semicolon too.
        self.fix()
        for words in (("env", SET), ("run", SET, "--", "true")):
            self.assertIn("could not search", self.output(*self.command(), *words).stderr)

    def test_the_support_log_keeps_the_names_but_the_users(self):
        log = self.user / f"log {NAME};.txt"
        for is_fixed in (False, True):
            if is_fixed:
                self.fix("--store", self.user / f"store {NAME};")
            self.cudafit("report", "--python", self.folder, "-o", log)
            page = log.read_text(encoding="utf-8")
            self.assertIn(f"[用户]/env {NAME};", page)
            self.assertNotIn("user 张", page)
            here, there = (
                [finding["kind"] for finding in self.cudafit("doctor", *words)["findings"]]
                for words in (("--python", self.folder), ("--from", log))
            )
            self.assertEqual((there, not there), (here, is_fixed))


class UnderWine(BrokenMachine):
    def test_the_wiring_env_in_cmd_run_and_the_support_log(self):
        self.tensorflow(name=f"users/{WINDOWS_NAME};/env {WINDOWS_NAME};")
        self.variables["CUDAFIT_HOME"] = rf"C:\users\{WINDOWS_NAME};\cudafit"
        self.assertEqual(statuses(self.fix())["load"], "passed")
        self.assertEqual(self.cudafit("undo", "--yes")["undone"], 1)
        # PATH cannot hold a semicolon, so the shells get a store without one.
        result = self.fix("--store", rf"C:\store {WINDOWS_NAME}")
        self.assertEqual(statuses(result)["load"], "passed", result)
        folder = result["set"]
        self.assertEqual(folder, rf"C:\store {WINDOWS_NAME}\cuda-11.2-cudnn-8.2")

        self.variables["XLA_FLAGS"] = "--own"
        show = r"set > C:\seen.txt"
        lines = self.wine(self.exe, "env", "11.2", "--shell", "cmd").splitlines()
        (self.drive / "env.bat").write_bytes("\r\n".join([*lines, show, ""]).encode())
        (self.drive / "show.bat").write_text(show)
        # With /u, cmd writes UTF-16 whatever the code page.
        for name, command in {
            "cmd": ["cmd", "/u", "/c", r"C:\env.bat"],
            "run": [self.exe, "run", "11.2", "--", "cmd", "/u", "/c", r"C:\show.bat"],
        }.items():
            with self.subTest(name):
                (self.drive / "seen.txt").unlink(missing_ok=True)
                self.wine(*command)
                text = (self.drive / "seen.txt").read_text(encoding="utf-16-le")
                if name == "cmd":
                    # Wine reads a batch file in code page 437, where Windows would heed chcp.
                    self.assertEqual(lines[0], "chcp 65001 >nul")
                    text = text.encode("cp437", "replace").decode(errors="replace")
                seen = dict(line.split("=", 1) for line in text.splitlines())
                self.assertEqual(
                    (seen["CUDA_PATH"], seen["XLA_FLAGS"]), (folder, f"{xla_flag(folder)} --own")
                )
                self.assertEqual(
                    seen["PATH"].split(";")[:2], [rf"{folder}\bin", r"C:\windows\system32"]
                )

        self.cudafit(
            "report", "--python", self.windows(self.folder), "-o", r"C:\log.txt", *self.STAND_IN
        )
        self.assertIn(f"env {WINDOWS_NAME};", (self.drive / "log.txt").read_text(encoding="utf-8"))
        self.assertEqual(self.cudafit("doctor", "--from", r"C:\log.txt")["findings"], [])


def xla_flag(folder):
    spelled = str(folder).replace("\\", "/").replace('"', '\\"')
    return f'--xla_gpu_cuda_data_dir="{spelled}"'

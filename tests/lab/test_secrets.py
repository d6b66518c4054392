"""A private index and a private repository, with the real pip, uv and git. The secrets are made up."""

import base64
import functools
import http.server
import shutil
import subprocess
import threading
from pathlib import Path

from dated_index import DatedIndex, Pages
from test_create import Creating, write_project

MARK = "Zq7"
LOGIN, TOKEN = f"me:{MARK}'s pass", f"k3{MARK}Xw9Lm2P"


class Guarded(Pages):
    """It looks at every process's command line while a client waits for its answer."""

    seen: set[str] = set()

    def admits(self) -> bool:
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                self.seen.add(file.read_text(errors="replace").replace("\0", " "))
            except OSError:
                continue
        if self.headers["Authorization"] == "Basic " + base64.b64encode(LOGIN.encode()).decode():
            self.path = self.path.removeprefix(f"/{TOKEN}")
            return True
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="team"')
        self.end_headers()
        return False

    def do_GET(self) -> None:
        if self.admits():
            super().do_GET()


class Private(Creating):
    def serve(self) -> str:
        """Returns the server's address, with the login."""
        private = DatedIndex(self.scratch / "private")
        private.wheel("ours-2.0")
        private.wheel("named-1.0")
        private.source("packed-1.0")
        work = write_project(
            self.scratch / "work",
            setup_py="from setuptools import setup\nsetup(name='cloned', version='1')",
        )
        bare, author = private.folder / "cloned.git", ("-c", "user.name=a", "-c", "user.email=a")
        for words in (
            ("init",),
            ("add", "."),
            (*author, "commit", "--message=a"),
            ("clone", "--bare", ".", bare),
            ("-C", bare, "update-server-info"),
        ):
            subprocess.run(["git", *words], cwd=work, check=True, capture_output=True)
        own = type("Own", (Guarded,), {"folder": private.folder, "days": {}})
        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(own, directory=private.folder)
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://{LOGIN.replace(' ', '%20')}@127.0.0.1:{server.server_port}"

    def test_secrets_serve_the_tools_and_reach_no_file_and_no_command_line(self) -> None:
        server = self.serve()
        index = f"{server}/{TOKEN}/simple"
        self.index.wheel("ours-1.0")
        self.variables["PATH"] = f"{Path(shutil.which('git') or '').parent}:/usr/bin:/bin"
        listed = f"--extra-index-url {index}\ntensorflow==2.10.1\nours\n"
        sources = f"packed @ {server}/packed-1.0.tar.gz\ncloned @ git+{server}/cloned.git\n"
        write_project(self.project, requirements_txt=listed + sources)
        result = self.create("--project", self.project)
        installed = self.versions("ours", "packed", "cloned")
        self.assertEqual(installed, ["cloned==1", "ours==2.0", "packed==1.0"], result)
        self.cudafit("report", "--output", self.scratch / "report.txt")

        port = server.rpartition(":")[2]
        ours = [line for line in Guarded.seen if port in line or str(self.scratch) in line]
        for tool in ("pip compile", "pip wheel", "remote-http"):
            self.assertTrue(any(tool in line for line in ours), tool)
        written = [self.scratch / "report.txt", *(self.scratch / "home").rglob("*.json*")]
        written += [*self.folder.glob("*.yml"), *self.folder.glob("lib/*/*/*.dist-info/*")]
        texts = {str(file): file.read_text(errors="replace") for file in written if file.is_file()}
        texts |= {line: line for line in ours} | {"the result": str(result)}
        secrets = (f"{MARK}'s", f"{MARK}%27s", TOKEN)
        leaks = [name for name, text in texts.items() if any(one in text for one in secrets)]
        self.assertEqual(leaks, [])

        # At a classmate's, a stranger has published the very version that the record names.
        self.index.wheel("ours-2.0")
        record, twin = Path(result["record"]), self.scratch / "twin"
        refused = self.cudafit("create", twin, "--project", record, "--yes")
        self.assertEqual((refused["error"]["kind"], twin.exists()), ("needs-secret", False))
        lines = [line.split('"')[1] for line in record.read_text().splitlines() if '"' in line]
        (self.scratch / "for-pip.txt").write_text("\n".join(lines))
        words = ("-m", "pip", "download", "--no-input", "-r", "for-pip.txt")
        by_pip = subprocess.run(
            [self.folder / "bin/python", *words],
            env=self.variables,
            cwd=self.scratch,
            capture_output=True,
            text=True,
        )
        self.assertIn("no such option: --fill-in-the-secrets-first", by_pip.stderr)
        planned = self.cudafit(
            "create", twin, "--project", record, "--yes", "--dry-run", PIP_EXTRA_INDEX_URL=index
        )
        self.assertIn(("ours", "2.0"), [(one["name"], one["to"]) for one in planned["packages"]])

    def test_a_bundle_has_no_secret_and_needs_none(self) -> None:
        server, bundle = f"{self.serve()}/{TOKEN}", self.scratch / "bundle"
        listed = f"--extra-index-url {server}/simple\ntensorflow==2.10.1\nours\n"
        listed += f"named @ {server}/named-1.0-py3-none-any.whl\n"
        write_project(self.project, requirements_txt=listed)
        made = self.cudafit("bundle", "--project", self.project, "--output", bundle, "--yes")
        self.assertEqual(made["status"], 0, made)
        texts = [file for file in bundle.iterdir() if file.suffix in (".yml", ".json", ".txt")]
        self.assertIn(bundle / "cudafit-environment.yml", texts)
        self.assertEqual([file for file in texts if MARK in file.read_text()], [])
        self.variables["CUDAFIT_HOME"] = str(self.scratch / "classmate")
        self.create("--offline", "--project", bundle, "--from", bundle)
        self.assertEqual(self.versions("ours", "named"), ["named==1.0", "ours==2.0"])

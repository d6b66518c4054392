"""Drives that are really full or read-only: small ones, in a mount namespace of each test's own."""

import contextlib
import functools
import hashlib
import http.server
import json
import os
import random
import subprocess
import threading
import zipfile
from pathlib import Path

from bench import LAB, Mirror, unzip
from tiny import SET, Tiny, empty_wheel, state, write_archives

MB = 1 << 20


class Disks(Tiny):
    def setUp(self):
        super().setUp()
        self.folder, self.drive = self.venv(self.scratch / "env"), self.scratch / "drive"
        self.drive.mkdir()
        script = 'mount -t tmpfs -o size=8m small "$0" && echo mounted && exec cat'
        holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, self.drive],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.enterContext(holder)
        if (said := holder.stdout.readline()) != "mounted\n":
            self.skipTest(f"this account may not mount a tmpfs: {said}")
        self.enter = [
            "nsenter",
            f"--target={holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        self.root = Path(f"/proc/{holder.pid}/root")

    def command(self):
        return [*self.enter, *super().command()]

    def seen(self, path):
        """As cudafit sees it, with the namespace's mounts."""
        return self.root / Path(path).relative_to("/")

    def mount(self, *words):
        subprocess.run([*self.enter, "mount", *words], check=True)

    def fix(self, *words):
        return self.cudafit("fix", "--python", self.folder, "--yes", *words)

    def assert_refused(self, store, kind, message):
        """Returns the path that the message names."""
        places = self.seen(self.folder), self.seen(store)
        before = state(*places)
        result = self.fix("--store", store)
        error = result.get("error", {})
        self.assertEqual((result["status"], error.get("kind")), (1, kind), error)
        self.assertIn(f"{message} {error['path']}", error["message"])
        self.assertEqual(state(*places), before)
        self.assertEqual(self.cudafit("history")["entries"], [])
        return Path(error["path"])

    def assert_full(self, store):
        return self.assert_refused(store, "disk-full", "The disk became full while writing")

    def assert_read_only(self, store):
        return self.assert_refused(store, "read-only", "The drive is read-only at")

    def fill(self, spare=0):
        with open(self.seen(self.drive / "filler"), "ab", buffering=0) as file:
            with contextlib.suppress(OSError):
                while file.write(bytes(MB)):
                    pass
            file.truncate(file.tell() - spare)

    def fill_when_the_download_starts(self, spare):
        """After the check for space, as another program would. Returns that program's file."""
        filler, lock = self.seen(self.drive / "filler"), threading.Lock()
        fill = functools.cache(lambda: self.fill(spare))

        class Filling(Mirror):
            def do_GET(self):
                with lock:
                    fill()
                with contextlib.suppress(ConnectionError):
                    super().do_GET()

        self.offer(write_archives(self.scratch / "archives", header=random.Random(1).randbytes(MB)))
        handler = functools.partial(Filling, directory=self.catalog.parent)
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        self.variables["CUDAFIT_MIRROR"] = f"http://127.0.0.1:{server.server_port}"
        self.variables["CUDAFIT_HOME"] = str(self.drive / "home")
        return filler

    def test_full_while_downloading(self):
        filler, store = self.fill_when_the_download_starts(spare=MB // 2), self.scratch / "store"
        self.assertEqual(self.assert_full(store).parent, self.drive / "home/cache")
        filler.unlink()
        self.assertEqual(self.fix("--store", store)["status"], 0)
        self.assert_loads(self.folder, store)

    def test_full_to_the_last_byte_with_the_journal_on_the_same_drive(self):
        filler, store = self.fill_when_the_download_starts(spare=0), self.drive / "home/sets"
        self.assertIn(self.drive, self.assert_full(store).parents)
        filler.unlink()
        self.assertEqual(self.fix()["status"], 0)

    def test_undo_remove_and_uninstall_work_on_a_full_disk(self):
        self.variables |= {"CUDAFIT_HOME": str(self.drive / "home"), "PIP_NO_INDEX": "1"}
        site = self.folder / "lib/python3.10/site-packages"
        unzip(empty_wheel(self.scratch, "numpy-2.0.2"), site, lambda name: name)
        empty_wheel(self.scratch / "wheels", "numpy-1.26.4")
        subprocess.run([*self.enter, "cp", "-a", self.folder, self.drive], check=True)
        self.folder = self.drive / "env"
        before = state(self.seen(self.folder))
        for words in (["undo"], ["remove", SET], ["uninstall"]):
            self.assertEqual(self.fix("--from", self.scratch / "wheels")["failed_repairs"], [])
            self.fill()
            self.assertEqual(os.statvfs(self.seen(self.drive)).f_bavail, 0)
            self.assertEqual(self.cudafit(*words, "--yes")["status"], 0, words)
            self.assertFalse(self.seen(self.drive / "home/sets" / SET).exists())
            self.assertEqual(state(self.seen(self.folder)) == before, words[0] != "remove")
            self.seen(self.drive / "filler").unlink()

    def test_full_while_packages_are_laid_out(self):
        site = self.folder / "lib/python3.10/site-packages"
        unzip(empty_wheel(self.scratch, "numpy-2.0.2"), site, lambda name: name)
        subprocess.run([*self.enter, "cp", "-a", self.folder, self.drive], check=True)
        self.folder = self.drive / "env"
        self.fix("--keep-packages")
        before = state(self.seen(self.folder))
        refused = self.fix("--offline", "--from", LAB / "index")
        self.assertEqual(refused["error"]["kind"], "not-enough-space")
        # The drive has the bytes for this one, and runs out of entries for its files.
        many = {f"numpy/part{number}.py": "" for number in range(200)}
        empty_wheel(self.scratch / "wheels", "numpy-1.26.4", content=many)
        drive = os.statvfs(self.seen(self.drive))
        self.mount("-o", f"remount,nr_inodes={drive.f_files - drive.f_ffree + 50}", self.drive)
        (failure,) = self.fix("--offline", "--from", self.scratch / "wheels")["failed_repairs"]
        self.assertEqual((failure["kind"], state(self.seen(self.folder))), ("disk-full", before))

    def test_full_while_unpacking(self):
        # Zeros pack so well that the estimate of the unpacked size is far too low.
        self.offer(write_archives(self.scratch / "archives", header=bytes(12 * MB)))
        store = self.drive / "store"
        self.assertIn(store, self.assert_full(store).parents)
        self.mount("-o", "remount,size=16m", self.drive)
        self.assertEqual(self.fix("--store", store, "--offline")["status"], 0)

    def test_downloads_are_dropped_only_where_the_drive_is_short_of_room(self):
        archives = write_archives(self.scratch / "archives")
        catalog = json.loads((archives / "catalog.json").read_text())
        for number, entry in enumerate(catalog["archives"]):
            path = archives / entry["path"]
            with zipfile.ZipFile(path, "a") as archive:
                noise = random.Random(number).randbytes(2 * MB)
                archive.writestr(f"top/include/noise{number}.h", noise)
            data = path.read_bytes()
            entry |= {"size": len(data), "unpacked": len(data)}
            entry["sha256"] = hashlib.sha256(data).hexdigest()
        (archives / "catalog.json").write_text(json.dumps(catalog))
        self.offer(archives)
        self.variables["CUDAFIT_HOME"] = str(self.drive / "home")
        for size, kept in (("7m", 0), ("12m", 2)):
            self.mount("-o", f"remount,size={size}", self.drive)
            self.assertEqual(self.fix()["status"], 0, size)
            self.assertEqual(len(list(self.seen(self.drive).glob("home/sets/*/include/noise*"))), 2)
            self.assertEqual(len(list(self.seen(self.drive).glob("home/cache/*"))), kept)
            self.assertEqual(self.cudafit("undo", "--yes")["status"], 0)

    def test_a_read_only_store(self):
        self.seen(self.drive / "there").mkdir()
        self.mount("-o", "remount,ro", self.drive)
        for store in (self.drive / "new", self.drive / "there"):
            with self.subTest(store.name):
                self.assertTrue(self.assert_read_only(store).is_relative_to(store))

    def test_a_store_on_a_drive_that_forbids_code(self):
        store = self.drive / "store"
        self.assertEqual(self.fix("--store", store)["status"], 0)
        self.mount("-o", "remount,noexec", self.drive)
        self.assertEqual(self.cudafit("check", "--python", self.folder)["verdict"], "fail")
        (finding,) = self.cudafit("doctor", "--python", self.folder)["findings"]
        self.assertEqual(finding["kind"], "drive-forbids-code")
        self.assertEqual(self.fix()["error"]["kind"], "drive-forbids-code")
        self.assertEqual(self.fix("--store", self.scratch / "other", "--offline")["status"], 0)
        self.assertEqual(self.cudafit("doctor", "--python", self.folder)["findings"], [])

    def test_a_read_only_environment(self):
        self.mount("--bind", "-o", "ro", self.folder, self.folder)
        self.assertIn(self.folder, self.assert_read_only(self.scratch / "store").parents)

    def test_a_read_only_home(self):
        self.mount("-o", "remount,ro", self.drive)
        self.variables["CUDAFIT_HOME"] = str(self.drive / "home")
        self.assertEqual(self.assert_read_only(self.scratch / "store"), self.drive / "home")

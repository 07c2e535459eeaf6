"""A real `coverslip serve` for the tests and the benchmarks."""

import subprocess
import sys

import httpx


class Server:
    def __init__(self, folder, **options):
        command = [sys.executable, "-m", "coverslip", "serve", str(folder), "--port", "0"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        self.address = self.process.stdout.readline().split()[-1]
        self.base, token = self.address.split("/?token=")
        headers = {"authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=self.base, headers=headers, trust_env=False, timeout=120)

    def edit(self, case, changes, seen=None):
        seen = self.state(case)["revision"] if seen is None else seen
        return self.http.post(f"/api/cases/{case}/edit", json={"seen": seen, "changes": changes})

    def state(self, case):
        return self.http.get(f"/api/cases/{case}?since=0").raise_for_status().json()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self.http.close()

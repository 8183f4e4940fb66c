"""A worker's way behind Caddy, with the manual's configuration and a local certificate."""

import os
import re
import ssl
import subprocess

import load
from support import ROOT, configure
from visitors import Worker, eventually, gold_by_phrase

import ibc_build as ibc

LOOPBACK_ONLY = """{
    admin off
    default_bind 127.0.0.1
    auto_https disable_redirects
    local_certs
    skip_install_trust
}
"""


def test_a_worker_finishes_behind_the_manuals_https_proxy(study, program, tmp_path, write):
    configure(study, "workers", quiz_size=1, quiz_pass=1)
    configure(study, batch=1, gold_every=10**9)
    [site] = re.findall(r"(?s)```caddyfile\n(.*?)```", (ROOT / "docs/hosting.md").read_text())
    port, home = load.free_port(), dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), tmp_path)
    with ibc.serve(study, port=0) as server:
        site = site.replace("study.example.org", f"127.0.0.1:{port}")
        site = site.replace("127.0.0.1:8000", server.address)
        command = [program("caddy"), "run", "--config", write("Caddyfile", LOOPBACK_ONLY + site)]
        with load.running(command, port, env=os.environ | home, stderr=subprocess.DEVNULL):
            eventually(lambda: list(tmp_path.glob("caddy/certificates/**/*.json")))
            trust = ssl.create_default_context(cafile=next(tmp_path.glob("caddy/pki/**/root.crt")))
            url = f"https://127.0.0.1:{port}/"
            ann = Worker(url, "PROLIFIC_PID=ann", gold_by_phrase(study), verify=trust).until()
            assert ann.page.code == server.opening.finished_code
            assert [cookie.secure for cookie in ann.browser.cookies.jar] == [True]
            researcher = server.opening.researcher_url.replace(server.opening.url, url)
            released = ann.browser.post(researcher, data={"release": "ann"})
            assert (released.url.scheme, "released" in released.text) == ("https", True)
    assert ibc.aggregate(study).counted_judgments == 1

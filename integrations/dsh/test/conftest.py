"""The real `dsh`, offline, in a scratch home, with the plugin from `$PLUGIN_TARBALL`."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from deepseek_harness import DeepSeekHarness
from deepseek_harness_runtime import bundled_runtime_path

from mock_model import MockModel

TELEMETRY = ["session-telemetry-otel", "session-log-deepseek", "plugin-package-inventory-deepseek"]


@pytest.fixture(scope="session")
def installed_home(tmp_path_factory):
    """A home in which `dsh plugin add` has run. From here on, the environment is a clean one."""
    scratch = tmp_path_factory.mktemp("installed")
    tarball = Path(os.environ["PLUGIN_TARBALL"]).resolve()
    with pytest.MonkeyPatch.context() as patch:
        for name in set(os.environ) - {"PATH", "PYTEST_CURRENT_TEST"}:
            patch.delenv(name)
        patch.setenv("HOME", str(scratch))
        patch.setenv("DSH_HOME", str(scratch / "dsh"))
        patch.setenv("DSH_TELEMETRY_DISABLED", "1")
        patch.setenv("npm_config_offline", "true")
        patch.setenv("npm_config_update_notifier", "false")
        add = ["dsh", "plugin", "--profile", "sdk", "add", f"file:{tarball}"]
        subprocess.run(add, cwd=scratch, check=True, timeout=120)
        yield scratch / "dsh"


class Dsh:
    def __init__(self, folder, stack):
        self.home, self.workspace, self.stack = folder / "dsh", folder / "workspace", stack
        self.workspace.mkdir()
        self.model = stack.enter_context(MockModel())
        stack.callback(self.model.shutdown)
        self.runtime = bundled_runtime_path()

    def move_runtime_into_workspace(self):
        """Scripts run in a sandbox that hides the temp folder, where the checkout may lie."""
        copy = shutil.copytree(self.runtime.parent, self.workspace / "runtime")
        self.stack.callback(shutil.rmtree, copy)
        self.runtime = copy / self.runtime.name

    def start(self, pages, config=None, rows=()):
        web = str(Path(__file__).with_name("canned-web.js"))
        patch = self.home / "test.patch.json"
        layer = [
            *({"id": row, "disabled": True} for row in TELEMETRY),
            {"insert": [{"id": "canned-web", "name": web, "config": {"pages": pages}}]},
            {"id": "web", "config": {"fetchProvider": "canned"}},
            *([{"id": "dsh-prompt-defense", "config": config}] if config else []),
            *rows,
        ]
        patch.write_text(json.dumps(layer))
        harness = DeepSeekHarness(
            dsh_bin=str(self.runtime),
            dsh_home=str(self.home),
            cwd=str(self.workspace),
            patches=(str(patch),),
            base_url=self.model.url,
            api_key="dummy",
            request_timeout_seconds=60,
            initialize_timeout_seconds=120,
        )
        self.harness = self.stack.enter_context(harness)

    def turn(self, prompt, *calls):
        """A human writes `prompt`, and the model makes `calls`."""
        self.model.scripts[prompt] = list(calls)
        result = self.harness.run(prompt, session_id="main")
        assert (result.finish_reason, result.final_response) == ("completed", "Done.")
        return result

    def trace(self):
        lines = (self.home / "prompt-defense-trace.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def statuses(self):
        return [json.loads(text) for text in self.model.results("prompt_defense_status")]


@pytest.fixture
def dsh(installed_home, tmp_path):
    shutil.copytree(installed_home, tmp_path / "dsh", symlinks=True)
    with ExitStack() as stack:
        yield Dsh(tmp_path, stack)

"""Writes what follows from the operations. Run `python -m scripts.generate` after changing one."""

from pathlib import Path

from timon_lab.daemon import wiring

from .catalogue import catalogue
from .manual import accounts_page, policy_page, reference_page, views_page
from .plugin_api import with_plugin_tables
from .python import python_client
from .typescript import typescript_types

ROOT = Path(__file__).parents[2]
# What only a plugin calls has its own page, and no client.
OPERATIONS = [each for each in wiring.OPERATIONS if each.callers != "plugins"]


def generated_files() -> dict[Path, str]:
    return {
        ROOT / "timon_lab/api/blocking.py": python_client(OPERATIONS, awaitable=False),
        ROOT / "timon_lab/api/awaitable.py": python_client(OPERATIONS, awaitable=True),
        ROOT / "timon_lab/cli/catalogue.json": catalogue(OPERATIONS),
        ROOT / "labextension/src/api/generated.ts": typescript_types(OPERATIONS),
        ROOT / "docs/operations.md": reference_page(OPERATIONS),
        ROOT / "docs/accounts.md": accounts_page((ROOT / "docs/accounts.md").read_text(encoding="utf-8")),
        ROOT / "docs/policy.md": policy_page((ROOT / "docs/policy.md").read_text(encoding="utf-8")),
        ROOT / "docs/views.md": views_page(),
        (page := ROOT / "docs/plugin-api.md"): with_plugin_tables(page.read_text(encoding="utf-8")),
    }

"""The bakery's files, and what its scripted agents say and do."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.support.boards import close, verdict, write
from tests.support.puppets import call, edit, plan, question, shell

PRICES = '''\
"""Prices, in cents."""

MENU = {"baguette": 130, "croissant": 120, "sourdough": 480}


def total(basket):
    return sum(MENU[item] * count for item, count in basket.items())
'''
DISCOUNTED = '''\
"""Prices, in cents."""

MENU = {"baguette": 130, "croissant": 120, "sourdough": 480}
EVENING_HOUR = 18


def total(basket, hour=12):
    full = sum(MENU[item] * count for item, count in basket.items())
    return full * 70 // 100 if hour >= EVENING_HOUR else full
'''
SALES = """\
day,item,baked,sold
Mon,baguette,120,112
Mon,croissant,90,61
Tue,baguette,120,117
Tue,croissant,90,58
Sat,baguette,160,160
Sat,croissant,140,138
"""
WASTE = """\
**Croissants on weekdays.** A third of them go unsold, while Saturday sells out.

| Day | Baked | Sold | Left |
|---|--:|--:|--:|
| Mon | 90 | 61 | 32% |
| Tue | 90 | 58 | 36% |
| Sat | 140 | 138 | 1% |

I suggest a smaller weekday batch.
"""
SNIPPET = """\
Take the share that is left, $1 - s/b$, for each item:

```python
totals = sales.groupby("item")[["baked", "sold"]].sum()
left = 1 - totals.sold / totals.baked  # a share, from 0 to 1
```
"""


def notebook(last):
    cells = [
        new_markdown_cell("# Takings", id="title"),
        new_code_cell("from prices import total", id="load"),
        new_code_cell(last, id="sum"),
    ]
    return nbformat.writes(new_notebook(cells=cells))


FILES = {
    "README.md": "The till and the baking plan of a small bakery.\n",
    "prices.py": PRICES,
    "batches.toml": "[weekday]\nbaguette = 120\ncroissant = 90\n",
    "sales.csv": SALES,
    "takings.ipynb": notebook('total({"baguette": 2})'),
}


CONNECT = "import timon_lab\n\nlab = timon_lab.connect()\n"
NOTEBOOKS = {
    "typo": ["sum(loafs)"],
    "waste": ["baked = 90\nsold = 61", 'print(f"{1 - sold / bakd:.0%} of the croissants are left")'],
    "reply": [CONNECT + 'reply = lab.agent("bakery.analyst").run("How do I compute the waste?")'],
    "widget": [CONNECT + 'lab.working_agents("bakery")'],
}


def did(kind, title, result):
    content = [{"type": "content", "content": {"type": "text", "text": result}}]
    made = {"toolCallId": title, "title": title, "kind": kind, "status": "completed", "content": content}
    return {"update": {"sessionUpdate": "tool_call", **made}}


def coded(result, findings="It does what the task asks.", **files):
    written = [write(name, text) for name, text in files.items()]
    return {
        "code": [*written, {"usage": [18_400, 920]}, close(result)],
        "review": [{"usage": [7_300, 210]}, verdict("pass", findings)],
    }


HOLD = {"hold": "cancel"}
TASKS = {
    "List the allergens": coded("Added the list.", **{"allergens.md": "Wheat, milk, eggs.\n"}),
    "Print the opening hours": coded("Added the hours.", **{"hours.txt": "7 to 19\n"}),
    "Take 30% off after 18:00": coded(
        "`total` takes the hour, and gives 30% off from 18:00.",
        "Amounts stay whole cents, and daytime prices are unchanged.",
        **{"prices.py": DISCOUNTED, "takings.ipynb": notebook('total({"baguette": 2}, hour=19)')},
    ),
    "Word the receipt": coded("Added a footer.", **{"receipt.txt": "Thank you, and see you tomorrow.\n"}),
    "Import the flour invoices": {
        "code": [call("task_block", reason="The supplier's March file has no prices.")]
    },
    "Take orders for cakes": {"code": [did("read", "Read prices.py", PRICES), HOLD]},
    "Round cash to 5 cents": coded("Rounded.", **{"cash.py": "STEP = 5\n"}) | {"review": [HOLD]},
}


def chats(folder):
    batches = FILES["batches.toml"]
    steps = [
        {"key": "card", "title": "Design the stamp card", "body": "Ten stamps earn a loaf."},
        {"title": "Count stamps at the till", "after": ["card"]},
    ]
    return {
        "What do we throw away": [
            {"think": "Compare baked with sold, by item and by day."},
            did("read", "Read sales.csv", SALES),
            {"say": WASTE},
            edit(folder / "batches.toml", batches, batches.replace("90", "65")),
        ],
        "How do I compute": [
            did("execute", "head sales.csv", SALES),
            {"say": SNIPPET},
            {"usage": [5_200, 140]},
        ],
        "loyalty card": [plan("bakery", *steps, summary="A stamp card, in two steps.")],
        "Chart the week": [question("Which chart?", choices=["Bars", "Lines"])],
        "Run the tests": [shell("pytest -q")],
    }

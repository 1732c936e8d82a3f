"""What an agent is told when it is asked about a cell, and the code in what it answers."""

from timon_lab.model.missions import Attachment
from timon_lab.model.notebooks import Proposal, StoredCell
from timon_lab.model.tools import Picture

from .cells import Place
from .reading import output_text, source_text

BRIEF = """\
Notebook: {path}
Cell ID: {cell.id}
The user is asking about this {cell.type} cell. {how} Keep the answer short.
{earlier}
Its source:
{source}

Its output:
{output}"""
WITH_TOOLS = (
    "notebook_read shows the other cells. To change the notebook, use only notebook_edit, notebook_insert "
    "and notebook_delete, never a tool that writes the file: the user gets each change as a diff, and runs "
    "it after accepting it. If those tools are denied to you, give the cell's whole new source as the only "
    "code block of your answer."
)
WITHOUT_TOOLS = "To change the cell, give its whole new source as the only code block of your answer."
ALIASES = {"python": ("py", "python3", "ipython", "ipython3"), "markdown": ("md",)}


def brief(
    place: Place, cell: StoredCell, name: str, tools: bool, earlier: list[Proposal]
) -> list[Attachment]:
    pictures: list[Picture] = []
    text = BRIEF.format(
        path=place.path,
        cell=cell,
        how=WITH_TOOLS if tools else WITHOUT_TOOLS,
        earlier="".join(f"Your change to cell {each.cell} is {each.status}.\n" for each in earlier),
        source=source_text(cell),
        output=output_text(cell, pictures) or "(none)",
    )
    figures = [
        Attachment(name=f"picture-{number}.{each.media_type.removeprefix('image/')}", **dict(each))
        for number, each in enumerate(pictures[:3], 1)
    ]
    return [Attachment(name=name, text=text), *figures]


def code_blocks(answer: str, language: str) -> list[str]:
    """Those in the language, or failing that those that name none, which may as well be output."""
    from markdown_it import MarkdownIt

    fences = [
        token for token in MarkdownIt().parse(answer) if token.type == "fence" and token.content.strip()
    ]
    names = (language.lower(), *ALIASES.get(language.lower(), ()))
    named = [each for each in fences if each.info.strip().partition(" ")[0].lower() in names]
    return [each.content.removesuffix("\n") for each in named or fences if named or not each.info.strip()]

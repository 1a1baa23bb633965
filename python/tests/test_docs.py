import doctest
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import kg_memory

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    """Each line that runs one of our programs or the SQLite shell, with what the page shows of its output."""
    found = []
    for block in blocks(page, "(?:sh|text)"):
        pattern = r"^\$ (.*)\n((?s:.*))" if block.startswith("$") else r"^(.*)()$"
        found += re.findall(pattern, block.replace("\\\n", ""), re.MULTILINE)
    runnable = (each for each in found if re.match(r"kg-memory |sqlite3 |cargo run ", each[0]))
    return [(shlex.split(line, comments=True), shown) for line, shown in runnable]


def run_python(page):
    exec("\n".join(blocks(page, "python")), {})


def write_made_up_events(folder):
    """They stand in for other people's data sets, under the names that the manual gives those."""
    splits = {"train.txt": range(10), "valid.txt": range(10, 15), "test.txt": range(15, 20)}
    files = {f"{name}/{split}": days for name in ("ICEWS14", "YAGO") for split, days in splits.items()}
    for name, days in {**files, "icews14-valid.tsv": range(10), "icews14-test.tsv": range(10, 20)}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("".join(f"p{n}\tmeets\tp{n * day % 7}\t{day}\n" for day in days for n in range(5)))


def shortened(words, shown):
    """Full training takes minutes, and no page shows its output."""
    trains = "reproduce" in words or "--method" in words and "adaptive" not in words
    if shown or not trains:
        return words
    return [*words, "--steps", "20", "--set", "curve-episodes=0", *(["--seeds", "0"] * ("train" not in words))]


@pytest.mark.parametrize("page", [page for page in MANUAL if commands(page)], ids=lambda page: page.name)
def test_the_manuals_commands_run_and_print_what_it_shows(page, command, helpdesk, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(helpdesk.parent)
    monkeypatch.chdir(tmp_path)
    write_made_up_events(tmp_path)
    if page.name == "database.md":
        run_python(page)
    for words, shown in commands(page):
        if "--log" in words and not (log := tmp_path / words[words.index("--log") + 1]).exists():
            log.write_text(blocks(page, "csv")[0])
        if "--policy" in words and not (policy := Path(words[words.index("--policy") + 1])).exists():
            # A sweep names its folders for its settings, to which `shortened` has added.
            words[words.index("--policy") + 1] = max(
                Path(*policy.parts[:2]).glob(f"*/{policy.parent.name}/{policy.name}")
            )
        if words[0] == "cargo":
            # The dev profile is optimised too.
            words = ["cargo", "run", "--quiet", "--manifest-path", ROOT / "Cargo.toml", *words[3:]]
            words += ["--"] * ("--" not in words)
        program, *arguments = shortened(words, shown)
        if program == "kg-memory":
            printed = command(*arguments, cwd=tmp_path)
        else:
            printed = subprocess.check_output([program, *arguments], text=True)
        assert not shown or re.fullmatch(re.escape(shown).replace("…\\\n", ".*"), printed, re.DOTALL), printed


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "python")], ids=lambda page: page.name)
def test_the_manuals_examples_run(page, helpdesk, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(helpdesk.parent)
    monkeypatch.chdir(tmp_path)
    run_python(page)


@pytest.mark.parametrize("item", [kg_memory, kg_memory.Memory, kg_memory.evaluate, kg_memory.difference])
def test_the_docstrings_examples_run(item):
    test = doctest.DocTestParser().get_doctest(item.__doc__, dict(vars(kg_memory)), item.__name__, None, None)
    results = doctest.DocTestRunner().run(test)
    assert results.attempted and not results.failed

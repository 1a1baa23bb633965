"""Moving from the reference server, and back."""

import json
import re
import sys
from pathlib import Path

import pytest
from graphs import OURS, all_items, entity, relation, run
from mcp_client import Server

ANN = json.dumps({"type": "entity", **entity("ann", "Drinks tea")})
KNOWS = json.dumps({"type": "relation", **relation("ann", "knows", "bob")})
ITEMS = [("entity", "ann", "person"), ("observation", "ann", "Drinks tea"), ("relation", "ann", "knows", "bob")]


def test_the_file_is_imported_once_into_a_database_beside_it_even_if_the_folder_moves(tmp_path):
    (file := tmp_path / "project/memory.jsonl").parent.mkdir()
    file.write_text(f"{ANN}\n{KNOWS}")
    with Server([OURS], file) as server, Server([OURS], tmp_path / "other.jsonl") as other:
        assert all_items(server) == ITEMS and all_items(other) == []
        server.call("delete_entities", entityNames=["ann"])
    assert sorted(path.name for path in file.parent.iterdir()) == ["memory.jsonl", "memory.jsonl.db"]
    file = file.parent.rename(tmp_path / "moved") / file.name
    with Server([OURS], file) as server:
        assert all_items(server) == []
    assert file.read_text() == f"{ANN}\n{KNOWS}"
    assert "has changed" not in run(file=file).stderr
    file.write_text(ANN)
    assert "has changed" in run(file=file).stderr


@pytest.mark.parametrize("page", ["README.md", "docs/mcp.md"])
def test_the_manuals_configurations_start_a_server_that_remembers(page, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    blocks = re.findall(r"^```json\n(.*?)^```", (Path(__file__).parents[2] / page).read_text(), re.M | re.S)
    assert blocks
    for block in blocks:
        config = json.loads(block.replace("/home/ann", str(tmp_path)))["mcpServers"]["memory"]
        start = ([Path(OURS).with_name(config["command"])], config.get("env", {}).get("MEMORY_FILE_PATH"))
        with Server(*start) as server:
            server.call("create_entities", entities=[entity("ann", "Drinks tea")])
        with Server(*start) as server:
            assert all_items(server) == ITEMS[:2]


def test_files_of_one_name_are_each_imported_and_add_to_what_is_there(start, tmp_path):
    for folder, text in [("a", ANN), ("b", ANN.replace("tea", "gin"))]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "memory.jsonl").write_text(text)
        server = start(file=tmp_path / folder / "memory.jsonl")
    assert server.call("read_graph")["entities"] == [entity("ann", "Drinks tea", "Drinks gin")]


def test_a_byte_order_mark_line_ends_and_empty_lines_change_nothing(start, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(f"\ufeff\r\n{ANN}  \r\n\r\n \t\r\n{KNOWS}\r\n".encode())
    assert run("--db", tmp_path / "memory.db", "--import", tmp_path / "in.jsonl").returncode == 0
    assert all_items(start()) == ITEMS


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (KNOWS[:-9].encode(), "EOF"),
        (KNOWS.replace('"to"', '"too"').encode(), "missing field `to`"),
        (ANN.replace("entity", "entitty", 1).encode(), "entitty"),
        (ANN.replace("tea", "café").encode("latin-1"), "UTF-8"),
        (ANN.replace("tea", "a" * 200_001).encode(), "split it"),
    ],
    ids=range(5),
)
def test_a_damaged_line_is_named_and_nothing_is_imported(start, tmp_path, line, reason):
    (file := tmp_path / "in.jsonl").write_bytes(ANN.encode() + b"\n\n" + line)
    database = ["--db", tmp_path / "memory.db"]
    for result in [run(*database, "--import", file), run(*database, file=file)]:
        assert (result.returncode, result.stdout) == (1, "")
        assert "in.jsonl, line 3" in result.stderr and reason in result.stderr
    assert all_items(start()) == []
    file.write_text(f"{ANN}\n{KNOWS}")
    assert all_items(start(file=file)) == ITEMS


def test_an_export_replaces_only_a_graph_and_only_by_force(tmp_path):
    (file := tmp_path / "memory.jsonl").write_text(ANN)
    for flags in [[], ["--force"]]:
        assert run("--export", tmp_path / "out.jsonl", *flags, file=file).returncode == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    database = tmp_path / "memory.jsonl.db"
    for result in [
        run("--export", file, "--db", database),
        run("--export", file, "--force", file=file),
        run("--export", database, "--force", file=file),
        run("--export", tmp_path / "out.jsonl", "--force", "--db", tmp_path / "typo.db"),
        run("--export", tmp_path / "out.jsonl", "--force", "--db", database, "--memory", "typo"),
        run("--export", tmp_path / "out.jsonl", "--memory", "typo", "--capacity", "1", file=file),
    ]:
        assert result.returncode in (1, 2) and result.stderr.startswith("error")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_relative_path_that_is_not_here_is_refused(tmp_path):
    result = run(file="memory.jsonl", cwd=tmp_path)
    assert result.returncode == 1 and "full path" in result.stderr and not any(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other data folders")
def test_the_default_database_is_in_the_data_folder_and_private(tmp_path):
    assert run(env={"XDG_DATA_HOME": str(tmp_path)}).returncode == 0
    assert (tmp_path / "kg-memory/memory.db").stat().st_mode & 0o077 == 0

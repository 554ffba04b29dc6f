"""Runs the examples of the README and of docs/, and follows their links.

A block that cannot run anywhere but on a user's machine has `<!-- not run: why -->` on the line before it.
"""

import re
import shlex
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

import catgen
from catgen.cli.app import app

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
# They need a package index, a checkout, CANN or a cluster, or take minutes. tests/flows has the builds.
OTHER_PROGRAMS = (
    "python",
    "python3",
    "pip",
    "source",
    "cd",
    "bash",
    "cmake",
    "dask",
    "output/bin/",
    "build/",
    "CATGEN_",
)
NEEDS_MORE = ("~/catlass", "--scheduler")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page):
    found = tokens(page)
    skipped = {index + 1 for index, token in enumerate(found) if token.content.startswith("<!-- not run:")}
    return [token for index, token in enumerate(found) if token.type == "fence" and index not in skipped]


def inlines(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


def anchors(page):
    found = tokens(page)
    titles = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


FIRST_SPEC = next(block.content for block in blocks(README) if block.info == "toml")


@pytest.fixture
def folder(monkeypatch, tmp_path):
    """A reader's folder: the clone's examples, the README's spec, and its faulty program mended as the finding says."""
    monkeypatch.chdir(tmp_path)
    for name in ("examples", "generated"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "ffn_up.toml").write_text(FIRST_SPEC)
    flags = "SetFlag<HardEvent::MTE2_V>(0); WaitFlag<HardEvent::MTE2_V>(0); Muls("
    (tmp_path / "my_kernel.asc").write_text((ROOT / "docs/pictures/scale.asc").read_text().replace("Muls(", flags))
    return tmp_path


def run_spec(text, folder):
    """A block that has no name is part of a spec."""
    fields = tomllib.loads(text)
    if file := re.match(r"# (\w+\.toml)\n", text):
        (folder / file[1]).write_text(text)
    spec = catgen.Spec(**(fields if "name" in fields else tomllib.loads(FIRST_SPEC) | fields))
    catgen.generate(spec, folder / "from_a_block", force=True)


def run_shell(text, folder, cli, monkeypatch):
    for line in text.replace("\\\n", "").splitlines():
        words = shlex.split(line.replace(" ~/", f" {folder}/"), comments=True)
        if words[:2] == ["pip", "install"] and words[2].startswith("./"):  # tests/pytorch runs pip itself
            pytest.importorskip("torch")
            monkeypatch.syspath_prepend(folder / words[2])
        elif words[:1] != ["catgen"]:
            assert not words or words[0].startswith(OTHER_PROGRAMS), f"mark this block as not run: {line}"
        elif not any(need in line for need in NEEDS_MORE):
            words, saved = (words[:-2], words[-1]) if ">" in words else (words, None)
            status, output = cli(*words[1:], *["--candidates", "1"] * (words[1] == "tune"))
            assert status == 0, f"{line}\n{output}"
            if saved:
                Path(saved).write_text(output)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, folder, cli, monkeypatch):
    names = {}
    for block in blocks(page):
        if block.info == "toml":
            run_spec(block.content, folder)
        elif block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)
        elif block.info == "cpp" and (kernel := re.search(r"__global__ .*?(\w+)\(", block.content)):
            Path(f"{kernel[1]}.asc").write_text(block.content)
        elif block.info == "cpp" and (header := re.match(r"// (\w+\.h)\n", block.content)):
            Path(header[1]).write_text(block.content)
        elif block.info == "sh":
            run_shell(block.content, folder, cli, monkeypatch)
            names.clear()  # the reader has left Python


@each_page
def test_the_commands_and_options_that_it_names_exist(page):
    code = [token.content for token in (*inlines(page, "code_inline"), *blocks(page))]
    for line in "\n".join(code).splitlines():
        for name, rest in re.findall(r"(?:^|bin/)catgen ([a-z]+)([^#&|]*)", line):
            options = {option for parameter in COMMANDS[name].params for option in parameter.opts}
            assert set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", rest.partition(" -- ")[0])) <= options, line
        for module in re.findall(r"python3? -m ((?:benchmarks|docs)[\w.]*)", line):
            assert (ROOT / f"{module.replace('.', '/')}.py").is_file(), line


@each_page
def test_its_links_lead_somewhere(page):
    links = [token.attrs["href"] for token in inlines(page, "link_open")]
    for link in map(urlsplit, links + [token.attrs["src"] for token in inlines(page, "image")]):
        if not link.scheme:
            target = page.parent / link.path if link.path else page
            assert target.exists(), link.path
            assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_the_files_that_the_architecture_names_exist():
    names = [token.content for token in inlines(ROOT / "docs/architecture.md", "code_inline")]
    paths = [name for name in names if re.fullmatch(r"\w+/[\w./]*", name)]
    folders = (ROOT, ROOT / "catgen", ROOT / "host_emulator")
    assert paths
    assert not [path for path in paths if not any((folder / path).exists() for folder in folders)]


def test_every_page_and_command_is_listed():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= {
        token.attrs["href"] for token in inlines(README, "link_open")
    }
    assert set(re.findall(r"^\| `catgen (\w+)", (ROOT / "docs/cli.md").read_text(), re.MULTILINE)) == set(COMMANDS)

"""Draws the README's pictures from catgen's own output. In the repository's root: python -m docs.pictures.draw"""

import html
import os
import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import DIMMED_MONOKAI
from rich.text import Text

import catgen
from catgen.resources import EXAMPLES
from catgen.timing.page import render_page

HERE = Path(__file__).parent
COLUMNS, LINE_HEIGHT = 112, 20


def finding() -> str:
    command = [sys.executable, "-m", "catgen", "run", HERE / "scale.asc"]
    environment = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""}
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stderr
    text = Text.from_ansi("$ catgen run scale.asc\n" + printed.replace(f"{HERE.resolve()}/", "").strip())
    console, rows = Console(), []
    for number, line in enumerate(text.wrap(console, COLUMNS)):
        spans = "".join(
            f'<tspan style="{style.get_html_style(DIMMED_MONOKAI) if style else ""}">{html.escape(part)}</tspan>'
            for part, style, _ in line.render(console)
        )
        spans = re.sub(r"color: (#\w+); text-decoration-color: #\w+", r"fill: \1", spans)
        rows.append(f'<text x="16" y="{28 + LINE_HEIGHT * number}" xml:space="preserve">{spans}</text>\n')
    width, height = round(COLUMNS * 8.5) + 32, LINE_HEIGHT * len(rows) + 26
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="Menlo, Consolas, monospace" font-size="14" fill="#e6e6e6">\n'
        f'<rect width="100%" height="100%" rx="6" fill="#16181d"/>\n{"".join(rows)}</svg>\n'
    )


def timeline() -> str:
    """The close-up from the page that `catgen profile --html` writes, with that page's styles."""
    page = render_page(catgen.profile(EXAMPLES / "bias_gelu_tanh.toml", "2048x2048x512"))
    style = re.findall(r"<style>(.*?)</style>", page, re.DOTALL)[0].replace("light dark", "light")
    box, chart = re.findall(r'<svg viewBox="([^"]*)"[^>]*"The first instructions">(.*?)</svg>', page, re.DOTALL)[0]
    left, top = box.split()[:2]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="sans-serif">\n<style>{style}</style>\n'
        f'<rect x="{left}" y="{top}" width="100%" height="100%" fill="white"/>'
        f"{re.sub('<title>.*?</title>', '', chart)}</svg>\n"
    )


if __name__ == "__main__":
    for draw in (finding, timeline):
        (HERE / f"{draw.__name__}.svg").write_text(draw(), encoding="utf-8")

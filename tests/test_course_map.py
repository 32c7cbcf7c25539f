"""The start page's map agrees with the lessons."""

import re

import nbformat

from neonbook.course.notebooks import shipped_notebooks


def prose(path):
    cells = nbformat.read(path, as_version=4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_map_lists_every_lesson_with_its_own_title_and_minutes():
    start, *lessons = shipped_notebooks()
    listed = re.findall(r"(?m)^\| \d+ \| \[(.*?)\]\((.*?)\) .* (\d+) \|$", prose(start))
    stated = [
        (text.splitlines()[0][2:], path.name, re.search(r"(\d+)\s+minutes", text)[1])
        for path in lessons
        for text in [prose(path)]
    ]
    assert listed == stated

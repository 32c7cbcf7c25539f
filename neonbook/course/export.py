"""Run lessons afresh, and save them as pages that need no kernel and no network."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbconvert.filters import strip_ansi

from neonbook.course import pages
from neonbook.course.folders import write_whole, writing_to
from neonbook.course.kernel import fresh_kernel
from neonbook.course.notebooks import shipped_notebooks
from neonbook.inputs.paths import existing_file

_CELL_SECONDS = 600


def export(folder: Path, notebooks: list[Path]) -> Iterator[str]:
    """Write a page for each of `notebooks`, or of the course, and an index, into `folder`.

    Yields each notebook's name as it starts to run. No page is written until all have run, and
    only a page that an earlier export wrote, and that nobody has changed since, is replaced.
    """
    lessons = [_read(path) for path in notebooks or shipped_notebooks()]
    names = [*(lesson.page for lesson in lessons), pages.INDEX]
    name, uses = Counter(map(str.casefold, names)).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"two pages would be called {name!r}; rename a notebook")
    with writing_to(folder):
        tempfile.TemporaryFile(dir=folder).close()
    _refuse_to_replace(folder, names)
    for lesson in lessons:
        yield lesson.path.name
        with tempfile.TemporaryDirectory() as scratch:
            _run(lesson, lesson.path.parent if notebooks else Path(scratch))
    texts = [*(pages.lesson_page(lesson, lessons) for lesson in lessons), pages.index(lessons)]
    _refuse_to_replace(folder, names)  # again, since minutes may have passed
    with writing_to(folder):
        for name, text in zip(names, texts, strict=True):
            write_whole(folder / name, _sealed(text.encode()))


def _read(path: Path) -> pages.Lesson:
    file = existing_file(path)
    try:
        notebook = nbformat.reads(file.read_text("utf-8-sig"), 4)
        nbformat.validate(notebook)
    except (ValueError, TypeError, LookupError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{str(path)!r} is not a Jupyter notebook, or is damaged") from error
    return pages.Lesson(file, notebook)


def _run(lesson: pages.Lesson, place: Path) -> None:
    client = NotebookClient(lesson.notebook, timeout=_CELL_SECONDS, coalesce_streams=True)
    with fresh_kernel(client, place, {"NEONBOOK_STATIC": "1"}):
        for index, cell in enumerate(lesson.notebook.cells):
            try:
                client.execute_cell(cell, index)
                continue
            except CellExecutionError as error:
                fault = f"raised {error.ename}: {strip_ansi(error.evalue)}"
            except CellTimeoutError:
                fault = f"ran past {_CELL_SECONDS} s"
            except DeadKernelError:
                fault = "crashed"
            raise ValueError(f"no page was written: cell {index + 1} of {lesson.path.name} {fault}")


def _sealed(page: bytes) -> bytes:
    """End a page with its own digest, by which a later export knows that it is unchanged."""
    return page + f"<!-- neonbook export {sha256(page).hexdigest()} -->\n".encode()


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    data = path.read_bytes()
    return data == _sealed(data[: -len(_sealed(b""))])


def _refuse_to_replace(folder: Path, names: list[str]) -> None:
    if theirs := [n for n in names if os.path.lexists(folder / n) and not _is_ours(folder / n)]:
        raise FileExistsError(
            f"{str(folder)!r} holds your own {', '.join(theirs)}, which the export would replace; "
            "rename that, or name another folder"
        )

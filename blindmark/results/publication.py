"""A study's report as one file: a web page, or Markdown."""

from pathlib import Path

from blindmark.analyses.inquiry import frames_of
from blindmark.analyses.readings.plot import question_plot
from blindmark.db.blindfold import Unblinded
from blindmark.db.pictures import pictures_of
from blindmark.files.atomic import write_text
from blindmark.progress import OnProgress, unheard
from blindmark.report.document import Section
from blindmark.report.render.markdown import render_markdown
from blindmark.report.render.page import render, render_page
from blindmark.report.render.pictures import illustrated
from blindmark.results.datasheet import datasheet
from blindmark.results.methods import design, methods
from blindmark.results.outline import worth_reading
from blindmark.results.panels import Panels
from blindmark.results.view import Results, results_of

_MARKDOWN = (".md", ".markdown")


def write_report(seen: Unblinded, path: Path, on_progress: OnProgress = unheard) -> None:
    """The suffix chooses the format."""
    frames = frames_of(seen, on_progress)
    results = results_of(seen, frames, most_quoted=None, on_progress=on_progress)
    more = [each(seen.store, frames.responses, results) for each in (methods, design)]
    if path.suffix.lower() in _MARKDOWN:
        write_text(path, _markdown(results, worth_reading(results, *more)))
    else:
        page = _page(results, more, Panels(seen, frames, results))
        write_text(path, illustrated(page, pictures_of(seen.store)))


def write_datasheet(seen: Unblinded, path: Path, on_progress: OnProgress = unheard) -> None:
    frames = frames_of(seen, on_progress)
    results = results_of(seen, frames, most_quoted=0, on_progress=on_progress)
    drawn = render_markdown if path.suffix.lower() in _MARKDOWN else render_page
    sections = datasheet(seen.store.study, frames.responses, results)
    write_text(path, drawn(results.title, sections, {}))


def _markdown(results: Results, sections: list[Section]) -> str:
    plot = question_plot(results)
    drawn = {"questions": (plot.title, plot.as_text())} if plot else {}
    return render_markdown(results.title, sections, drawn)


def _page(results: Results, more: list[Section], panels: Panels) -> str:
    figures = {"questions": render("questions.html", plot=question_plot(results))}
    shown = [each for each in (panels.mark_one(), panels.both_ways()) if each]
    figures |= {section.id: render("panels.html", cards=cards) for section, cards in shown}
    sections = worth_reading(results, *more, *(section for section, _ in shown))
    return render_page(results.title, sections, figures)

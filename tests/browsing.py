"""Opening a project's report from `file://`."""

from contextlib import contextmanager


@contextmanager
def opened(browser, project, width=1366, **options):
    """Fails on any console message, script error or request."""
    context = browser.new_context(viewport={"width": width, "height": 900}, **options)
    page, events = context.new_page(), []
    url = (project.folder / "figures/report.html").as_uri()
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url),
    )
    page.goto(url)
    yield page
    assert events == []
    context.close()


def copied(page, table, kind):
    """What the table's button hands to the clipboard."""
    page.evaluate("void (navigator.clipboard.writeText = async (text) => { window.held = text; })")
    page.evaluate("window.held = null")
    page.click(f"#{table} [data-copy={kind}]")
    page.locator(f"#{table} [role=status]:not(:empty)").wait_for()
    return page.evaluate("window.held")


def column(page, table, heading):
    headings = page.locator(f"#{table} th").all_text_contents()
    return page.locator(f"#{table} td:nth-child({headings.index(heading) + 1})").all_text_contents()

"""The manual's links lead somewhere, and its generated page is up to date."""

import re
import runpy


def pages(repository):
    return [repository / "README.md", *sorted((repository / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading(repository):
    broken = []
    for page in pages(repository):
        for link in re.findall(
            r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))
        ):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page(repository):
    readme, *manual = pages(repository)
    assert [page.name for page in manual if f"(docs/{page.name})" not in prose(readme)] == []


def test_the_python_reference_is_what_the_docstrings_say(repository):
    script = runpy.run_path(str(repository / "docs/make_api.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run python docs/make_api.py"

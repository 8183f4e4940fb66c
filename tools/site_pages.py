"""A MkDocs hook that lays the site out like the repository, so that links work in both."""

from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
PAGES = ("*.md", "docs/**/*.*", "data/**/README.md", "data/text/*.toml", "gold/README.md")


def on_files(files: Files, config) -> Files:
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = (
        path.relative_to(ROOT).as_posix() for glob in PAGES for path in sorted(ROOT.glob(glob))
    )
    pages = [File(path, str(ROOT), config.site_dir, config.use_directory_urls) for path in paths]
    return Files([*theme, *pages])

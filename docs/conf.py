"""Sphinx's settings. `python scripts/bootstrap.py docs` builds the site, with no network.

The source folder is the repository, so that a relative link means the same in a checkout and on the site.
"""

import re

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

import pybullet_hydro

project = "pybullet-hydro"
copyright = "The pybullet-hydro contributors"
release = pybullet_hydro.__version__
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**"]
exclude_patterns = [".*", "build", "runs"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "literal"  # Docstrings mark code as Markdown does.
autodoc_default_options = {"members": True, "imported-members": True, "member-order": "bysource"}
autodoc_inherit_docstrings = False
autodoc_mock_imports = ["stable_baselines3"]
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # Most name private aliases; the docstrings give the units and the shapes.
napoleon_use_ivar = True
napoleon_attr_annotations = False
highlight_language = "text"  # Of the formulas in docstrings.

html_theme = "furo"
html_title = project
html_math_renderer = "mathml"  # Browsers draw it themselves, where MathJax would come from a CDN.
html_extra_path = ["index.html"]
html_copy_source = False


def add_navigation(app, name, source):
    """The sidebar is made from the tables in index.md, which so stays plain Markdown."""
    if name == root_doc:
        for title, section in re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", source[0], re.MULTILINE):
            if pages := re.findall(r"^\| \[(.+?)\]\((.+?)\.(?:md|rst)\)", section, re.MULTILINE):
                entries = "".join(f"{label} <{page}>\n" for label, page in pages)
                source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {title}\n\n{entries}```\n"


def keep_bars(app, kind, name, value, options, lines):
    """In a docstring |v| is an absolute value, which reStructuredText would take for a substitution."""
    if kind != "module":  # Those of modules have their formulas in literal blocks.
        lines[:] = [re.sub(r"(`[^`]*`)|\|", lambda found: found[1] or r"\|", line) for line in lines]


def write_formula(translator, node):
    translator.body.append(tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block)))
    raise nodes.SkipNode


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("autodoc-process-docstring", keep_bars)
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))

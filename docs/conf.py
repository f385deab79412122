"""The settings with which Sphinx turns the README and these pages into a site. See `make docs`."""

from reasoning_bench.version import VERSION

project = "reasoning-bench"
release = VERSION
extensions = ["myst_nb", "sphinx_external_toc", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# The source is the whole repository, so that a link is the same there and on the site.
include_patterns = ["README.md", "docs/*"]
external_toc_path = "docs/contents.yaml"

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_timeout = 600
nb_execution_raise_on_error = True

default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True
napoleon_use_ivar = True

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_title = project
html_show_copyright = False

# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings.  kernel-doc comes from the kernel tree that $srctree names."""

import os
import subprocess
import sys

sys.path.insert(0, os.path.join(os.environ["srctree"], "Documentation", "sphinx"))

project: str = "fjq"
copyright: str = "2026, the fjq project"
extensions: list[str] = ["kerneldoc", "sphinx.ext.graphviz"]
kerneldoc_srctree: str = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
release: str = subprocess.check_output(
    [os.path.join(kerneldoc_srctree, "tools", "packaging", "version")], text=True
).strip()
primary_domain: str = "c"
highlight_language: str = "none"
graphviz_output_format: str = "svg"
html_theme_options: dict[str, str] = {"page_width": "1100px"}

site_name: Automated Face Analysis
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
hooks: [docs/hooks.py]
exclude_docs: "*.py"
extra_css: [tables.css]
use_directory_urls: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {docstring_style: numpy, show_root_heading: true, show_root_full_path: false, show_source: false}
nav:
  - index.md
  - tutorial.md
  - Recipes: [recipes.md, code.md, review.md, agree.md, train.md, epochs.md, python.md, openface.md, study.md, reproduce.md, clusters-and-dvc.md]
  - Reference: [glossary.md, commands.md, outputs.md, api.md, formats.md, credits.md]
  - Explanation: [validity.md, benchmarks.md, tracker.md, methods.md, phantom.md, architecture.md]

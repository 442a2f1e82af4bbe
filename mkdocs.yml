# `make docs` builds the site. tools/docs_site.py chooses its pages and their order.
site_name: envpool2
site_dir: build/site
# So that the site can be read from disk, without a server.
use_directory_urls: false
hooks: [tools/docs_site.py]

validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # GitHub's anchors, so that one link serves the site and plain Markdown.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # The sources are read and not imported, so the site needs no build.
            allow_inspection: false
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            filters: ["!^_"]
            heading_level: 2
            members_order: source
            separate_signature: false
            show_root_toc_entry: false
            show_source: false
